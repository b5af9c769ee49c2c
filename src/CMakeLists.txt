# The array library. It needs only libc, libm and pthreads: GPU drivers are loaded at run time.
find_package(Threads REQUIRED)

function(add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

# GPU kernels are compiled at run time, from text inside the library.
file(GLOB kernel_headers math/*.h gpu/*.cl ops/*/*.cl ops/*/gpu_launch.h ops/*/layout.h
     ops/convolve/values.h ops/map/cover.h ops/map/footing.h)
set(expander ${PROJECT_SOURCE_DIR}/cmake/ExpandIncludes.cmake)
function(embed_text name file)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedText.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DINPUT=${file} -DOUTPUT=${output} -DROOT=.
            -DSKIP=math/host.h -P ${script}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${file} ${kernel_headers} ${script} ${expander})
  set(texts ${texts} ${output} PARENT_SCOPE)
endfunction()
embed_text(convolve_fused_text ops/convolve/gpu_fused.cl)
embed_text(convolve_kernel_text ops/convolve/gpu_kernel.cl)
embed_text(cuda_prelude gpu/prelude.cu)
embed_text(opencl_prelude gpu/prelude.cl)
embed_text(direct_stack_kernel_text ops/stack/gpu_direct.cl)
embed_text(map_kernel_text ops/map/gpu_kernel.cl)
embed_text(sample_kernel_text ops/points/gpu_sample.cl)
embed_text(scatter_kernel_text ops/points/gpu_scatter.cl)
embed_text(select_kernel_text ops/select/gpu_kernel.cl)
embed_text(stack_kernel_text ops/stack/gpu_kernel.cl)
embed_text(direct_warp_text ops/warp/gpu_direct.cl)
embed_text(staged_warp_text ops/warp/gpu_staged.cl)
embed_text(stretched_warp_text ops/warp/gpu_stretched.cl)

# The same text, as a header for users' own kernels.
set(script ${PROJECT_SOURCE_DIR}/cmake/KernelHeader.cmake)
add_custom_command(
  OUTPUT ${kernel_header}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${kernel_header} -DROOT=. -DSKIP=math/host.h -P ${script}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS kernel/face.h kernel/sampler.cl gpu/prelude.cu ${kernel_headers} ${script} ${expander}
          ../include/cubewarp/core.h ../include/cubewarp/warp.h)
add_custom_target(cubewarp_kernel_header ALL DEPENDS ${kernel_header})

add_objects(cubewarp_common ${texts}
  library.c
  core/array.c core/error.c core/load.c core/pool.c core/threads.c core/type.c
  cpu/bytes.c cpu/isa.c
  gpu/cache.c gpu/cuda.c gpu/devices.c gpu/kernels.c gpu/nvrtc.c gpu/opencl.c
  gpu/pipeline.c gpu/toolkit.c
  device/choice.c device/history.c device/kept.c device/list.c device/memory.c
  ops/convolve/block.c ops/convolve/checks.c ops/convolve/convolve.c ops/convolve/deconvolve.c
  ops/convolve/engine.c ops/convolve/fft_cufft.c ops/convolve/fft_fftw.c ops/convolve/fft_vkfft.c
  ops/convolve/gpu.c ops/convolve/gpu_fused.c ops/convolve/method.c
  ops/convolve/options.c ops/convolve/pad.c ops/convolve/stencil.c
  ops/copy/copy.c ops/copy/visit.c
  ops/map/bounds.c ops/map/build.c ops/map/cpu.c ops/map/entry.c ops/map/gpu.c ops/map/job.c
  ops/points/check.c ops/points/cpu.c ops/points/cpu_sort.c
  ops/points/entry.c ops/points/gpu.c ops/points/plan.c
  ops/points/run.c ops/points/settlements.c ops/points/store.c ops/points/vectors.c
  ops/select/columns.c ops/select/cpu.c ops/select/criterion.c ops/select/gpu.c ops/select/select.c
  ops/stack/cpu.c ops/stack/enclose.c ops/stack/entry.c ops/stack/gpu.c ops/stack/gpu_direct.c
  ops/stack/layers.c ops/stack/match.c ops/stack/plan.c ops/stack/slabs.c
  ops/warp/cpu.c ops/warp/cpu_stage.c ops/warp/entry.c ops/warp/footprint.c ops/warp/geometry.c
  ops/warp/gpu.c ops/warp/gpu_launch.c ops/warp/gpu_tiling.c ops/warp/options.c ops/warp/part.c
  ops/warp/pieces.c ops/warp/plan.c ops/warp/spline.c ops/warp/warp.c)
set_source_files_properties(library.c gpu/nvrtc.c PROPERTIES
                            COMPILE_DEFINITIONS CW_VERSION="${PROJECT_VERSION}")
include(ops/convolve/transforms.cmake)

# These files are compiled once for each instruction set and precision.
set(point_variants ops/points/cpu_chunk.c ops/points/cpu_decode.c
                   ops/points/cpu_index.c ops/points/cpu_patch.c
                   ops/points/cpu_probe.c ops/points/cpu_sample.c ops/points/cpu_scatter.c
                   ops/points/cpu_settle.c ops/points/cpu_survey.c)
# Traps are off during a call. Saying so lets the compiler vectorise loops that round or choose.
set_source_files_properties(${point_variants} ops/points/cpu_sort.c
                            PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
set(variant_sources cpu/rows.c ${point_variants} ops/warp/cpu_kernel.c ops/warp/cpu_prefilter.c
                    ops/warp/cpu_aligned.c ops/warp/cpu_sample.c ops/warp/cpu_widened.c)
set(stack_variants ops/map/cpu_kernel.c ops/stack/cpu_kernel.c)
set_source_files_properties(${stack_variants} PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
list(APPEND variant_sources ${stack_variants})
list(APPEND variant_sources ops/convolve/cpu_fft.c ops/convolve/cpu_line.c ops/convolve/cpu_rows.c
                            ops/convolve/cpu_sums.c ops/convolve/cpu_tiles.c)
set(sets portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND sets avx2 avx512)
endif()
set(avx2_flags -mavx2 -mfma)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512bw -mavx512vl)
foreach(isa ${sets})
  foreach(wide 0 1)
    set(name cubewarp_${isa}_${wide})
    add_objects(${name} ${variant_sources})
    target_compile_definitions(${name} PRIVATE CW_ISA=${isa} CW_ISA_${isa} CW_WIDE=${wide})
    target_compile_options(${name} PRIVATE ${${isa}_flags})
  endforeach()
  # These have no floating arithmetic.
  target_sources(cubewarp_${isa}_0 PRIVATE ops/select/cpu_counts.c ops/select/cpu_kernel.c
                                           ops/select/cpu_write.c)
endforeach()

# The static library is for our own bindings, and is not installed.
add_library(cubewarp SHARED ${objects})
add_library(cubewarp_static STATIC ${objects})
foreach(library cubewarp cubewarp_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${fft_libraries} m Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
# Worker threads outlive calls, so the code must stay mapped after dlclose.
target_link_options(cubewarp PRIVATE LINKER:-z,nodelete)
target_link_options(cubewarp PRIVATE LINKER:--exclude-libs,ALL) # hides FFTW
set_target_properties(cubewarp PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
install(TARGETS cubewarp EXPORT cubewarp-targets)
