/* The caller's rounding mode, flushing to zero and traps must not reach our arithmetic, nor our
 * exception flags the caller. */
#ifndef CW_CORE_FENV_H
#define CW_CORE_FENV_H

#include <fenv.h>

/* Whole environments are slow to save and set. */
typedef struct callers_fenv {
    femode_t mode;
    int flags;
    fexcept_t flag_states;
    unsigned sse; /* x86 has a flag for subnormals that C does not know */
} callers_fenv;

static inline callers_fenv enter_default_fenv(void) {
    callers_fenv saved = {.flags = fetestexcept(FE_ALL_EXCEPT)};
#ifdef __x86_64__
    saved.sse = __builtin_ia32_stmxcsr();
#endif
    fegetexceptflag(&saved.flag_states, FE_ALL_EXCEPT);
    fegetmode(&saved.mode);
    fesetmode(FE_DFL_MODE);
    return saved;
}

static inline void restore_fenv(const callers_fenv *saved) {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(saved->sse);
#endif
    if (fetestexcept(FE_ALL_EXCEPT) != saved->flags)
        fesetexceptflag(&saved->flag_states, FE_ALL_EXCEPT);
    fesetmode(&saved->mode);
}

/* The value of `call`, which the compiler must not inline if it does arithmetic itself. */
#define WITH_DEFAULT_FENV(call)                                                                    \
    __extension__({                                                                                \
        const callers_fenv fenv_before = enter_default_fenv();                                     \
        __auto_type fenv_result = (call);                                                          \
        restore_fenv(&fenv_before);                                                                \
        fenv_result;                                                                               \
    })

#define NOT_INLINED __attribute__((noinline))

#endif
