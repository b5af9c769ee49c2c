/* What the library reads from its host process, and what it must leave alone. Each test is a child
 * of a process that has never called the library, so it sees the library start. */
#include "support.h"

#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void ignore_signal(int signal_number) {
    (void)signal_number;
}

typedef struct signal_state {
    struct sigaction actions[NSIG];
    sigset_t blocked;
    stack_t stack;
} signal_state;

static void read_signals(signal_state *s) {
    memset(s, 0, sizeof *s);
    for (int n = 1; n < NSIG; n++)
        sigaction(n, NULL, &s->actions[n]);
    pthread_sigmask(SIG_BLOCK, NULL, &s->blocked);
    sigaltstack(NULL, &s->stack);
}

static void assert_signals_are(const signal_state *before) {
    const int flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_NODEFER | SA_RESETHAND;
    signal_state now;
    read_signals(&now);
    for (int n = 1; n < NSIG; n++)
        if (now.actions[n].sa_handler != before->actions[n].sa_handler ||
            (now.actions[n].sa_flags ^ before->actions[n].sa_flags) & flags ||
            sigismember(&now.blocked, n) != sigismember(&before->blocked, n))
            fail_msg("the handling of signal %d changed", n);
    assert_ptr_equal(now.stack.ss_sp, before->stack.ss_sp);
}

static void signal_handlers_are_kept(void) {
    signal(SIGINT, ignore_signal);
    signal(SIGFPE, ignore_signal);
    signal(SIGUSR2, SIG_IGN);
    signal_state before;
    read_signals(&before);
    assert_true(device_works("cpu"));
    assert_signals_are(&before);
    /* The driver's compiler sets handlers of its own, so it must run and not find a cached kernel.
     */
    setenv("POCL_KERNEL_CACHE", "0", 1);
    cw_device_info opencl = need_opencl();
    assert_signals_are(&before);
    assert_true(device_works(opencl.name));
    assert_signals_are(&before);
    cw_shutdown();
    assert_signals_are(&before);
}

/* The vector unit's control register, with the bits that flush subnormals to zero. */
#if defined(__x86_64__)
enum { FLUSH_TO_ZERO = 0x8040 };
static unsigned get_control(void) {
    return __builtin_ia32_stmxcsr();
}
static void set_control(unsigned bits) {
    __builtin_ia32_ldmxcsr(bits);
}
#elif defined(__aarch64__)
enum { FLUSH_TO_ZERO = 1 << 24 };
static unsigned get_control(void) {
    uint64_t bits;
    __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
    return (unsigned)bits;
}
static void set_control(unsigned bits) {
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)bits));
}
#else
enum { FLUSH_TO_ZERO = 0 };
static unsigned get_control(void) {
    return 0;
}
static void set_control(unsigned bits) {
    (void)bits;
}
#endif

typedef struct arithmetic {
    int rounding;
    unsigned control;
    int traps;
} arithmetic;

static void turn_under(arithmetic mode, const cw_array *in, const cw_array *out,
                       const char *device) {
    cw_warp_options options = options_on(device);
    cw_rotation turn = {.angle = 33.3, .scale = 1.1, .shift = {0.1, 0.7}};
    fesetround(mode.rounding);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(mode.traps);
    set_control(get_control() | mode.control);
    unsigned control = get_control();
    int traps = fegetexcept();
    cw_status status = cw_rotate(in, out, &turn, 1, &options);
    bool kept = get_control() == control && fegetround() == mode.rounding &&
                fegetexcept() == traps && !fetestexcept(FE_ALL_EXCEPT);
    fesetenv(FE_DFL_ENV);
    assert_ok(status);
    assert_true(kept);
}

/* The unusual mode comes first, so that the library's threads and the driver's are born in it. */
static void check_arithmetic(const char *device) {
    static const arithmetic modes[] = {{FE_UPWARD, FLUSH_TO_ZERO, 0},
                                       {FE_TONEAREST, FLUSH_TO_ZERO, 0},
                                       {FE_TOWARDZERO, 0, FE_INVALID | FE_UNDERFLOW | FE_INEXACT},
                                       {FE_TONEAREST, 0, 0}};
    static const cw_type types[] = {CW_FLOAT32, CW_INT16, CW_FLOAT64};
    for (int t = 0; t < COUNT(types); t++) {
        cw_array in = noise_cube(types[t], 500, 400, 1), want = blank_like(&in);
        cw_array out = blank_like(&in);
        for (int x = 0; x < 500 * 200 && !type_of[in.type].integer; x++) {
            unsigned char *at = array_address(&in, x, 0, 0);
            element_set_bits(&in, at, 0, element_bits(&in, at, 0) & 0xfffff); /* subnormal */
        }
        turn_under(modes[0], &in, &out, device);
        turn_under(modes[COUNT(modes) - 1], &in, &want, "cpu");
        assert_true(same_bytes(&want, &out));
        for (int m = 0; m < COUNT(modes); m++) {
            turn_under(modes[m], &in, &out, device);
            assert_true(same_bytes(&want, &out));
        }
        free_arrays(&in, &out, &want);
    }
}

static void callers_arithmetic_is_kept_and_ignored_on_the_cpu(void) {
    check_arithmetic("cpu");
}

static void callers_arithmetic_is_kept_and_ignored_on_opencl(void) {
    fesetround(FE_UPWARD);
    set_control(get_control() | FLUSH_TO_ZERO);
    unsigned control = get_control();
    cw_device_info opencl = need_opencl();
    assert_int_equal(get_control(), control);
    fesetenv(FE_DFL_ENV);
    check_arithmetic(opencl.name);
}

static bool clear_flags(void *user, double done) {
    (void)done;
    *(bool *)user = true;
    return feclearexcept(FE_ALL_EXCEPT) == 0;
}

static void callers_flags_outlast_a_callback_that_clears_them(void) {
    cw_array in = noise_cube(CW_FLOAT32, 50, 40, 1), out = blank_like(&in), unused = {0};
    bool was_called = false;
    cw_warp_options options = options_on("cpu");
    options.progress = clear_flags;
    options.progress_user = &was_called;
    const cw_rotation turn = cw_turn(30);
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(FE_OVERFLOW | FE_DIVBYZERO);
    const int before = fetestexcept(FE_ALL_EXCEPT);
    assert_ok(cw_rotate(&in, &out, &turn, 1, &options));
    assert_true(was_called && fetestexcept(FE_ALL_EXCEPT) == before);
    free_arrays(&in, &out, &unused);
}

static void device_variable_replaces_auto(void) {
    setenv("CUBEWARP_DEVICE", "cpu:portable", 1);
    assert_true(device_works(NULL));
    assert_string_equal(cw_last_path(), "portable");
    assert_true(device_works("auto"));
    assert_string_equal(cw_last_path(), "portable");
}

static void device_variable_can_name_opencl(void) {
    setenv("CUBEWARP_DEVICE", "opencl", 1);
    need_opencl();
    assert_true(device_works(NULL));
    assert_string_equal(cw_last_path(), "opencl");
}

static void device_variable_yields_to_a_name_and_to_resident_data(void) {
    setenv("CUBEWARP_DEVICE", "abacus", 1);
    cw_array in = noise_cube(CW_INT16, 8, 8, 1), out = blank_like(&in);
    assert_fails(turn_by(180, &in, &out, NULL), CW_ERROR_DEVICE, "abacus");
    assert_true(device_works("cpu"));
    cw_device_info opencl = need_opencl();
    cw_array there = copy_on(opencl.name, &in);
    assert_ok(turn_by(180, &there, &out, NULL));
    assert_string_equal(cw_last_device(), opencl.name);
}

static int64_t threads_after_a_call(int limit) {
    cw_array in = noise_cube(CW_INT16, 2048, 2048, 1), out = blank_like(&in);
    cw_warp_options options = options_on("cpu");
    options.threads = limit;
    assert_ok(turn_by(10, &in, &out, &options));
    free_arrays(&in, &out);
    return process_status("Threads");
}

static void thread_variable_caps_the_threads(void) {
    int64_t before = process_status("Threads");
    setenv("CUBEWARP_THREADS", "1", 1);
    assert_int_equal(threads_after_a_call(0), before);
    assert_int_equal(threads_after_a_call(8), before);
}

static void affinity_caps_the_threads(void) {
    int64_t before = process_status("Threads");
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(threads_after_a_call(0), before);
}

static void threads_start_when_allowed_and_end_at_shutdown(void) {
    int64_t before = process_status("Threads");
    assert_int_equal(threads_after_a_call(1), before);
    int64_t workers = threads_after_a_call(2) - before;
    cw_shutdown();
    /* The kernel goes on counting a joined thread for a moment. */
    while (process_status("Threads") > before)
        usleep(1000);
    assert_int_equal(threads_after_a_call(2) - before, workers);
    assert_int_equal(workers, describe_named("cpu").units > 1);
}

typedef void (*test_body)(void);

static void in_child(void **state) {
    run_in_child(*(test_body *)*state);
}

#define FRESH(body)                                                                                \
    {                                                                                              \
#body, in_child, NULL, NULL, &(test_body) {                                                \
            body                                                                                   \
        }                                                                                          \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        FRESH(signal_handlers_are_kept),
        FRESH(callers_arithmetic_is_kept_and_ignored_on_the_cpu),
        FRESH(callers_arithmetic_is_kept_and_ignored_on_opencl),
        FRESH(callers_flags_outlast_a_callback_that_clears_them),
        FRESH(device_variable_replaces_auto),
        FRESH(device_variable_can_name_opencl),
        FRESH(device_variable_yields_to_a_name_and_to_resident_data),
        FRESH(thread_variable_caps_the_threads),
        FRESH(affinity_caps_the_threads),
        FRESH(threads_start_when_allowed_and_end_at_shutdown),
    };
    unsetenv("CUBEWARP_THREADS");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
