# The library's own objects, linked so that their calls to the system and the drivers come here.
add_library(fault_harness OBJECT checks.c holdings.c inject.c main.c report.c trial.c)
target_include_directories(fault_harness PUBLIC ../conformance)
target_link_libraries(fault_harness PUBLIC cubewarp_static m)
target_compile_options(fault_harness PUBLIC -Wno-missing-field-initializers)

# Adds files to a target, and has the linker replace each function that they WRAP.
function(add_wrappers target)
  if(CUBEWARP_SANITIZE_THREADS) # Their locks would hide races.
    return()
  endif()
  target_sources(${target} PRIVATE ${ARGN})
  foreach(file ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    string(REGEX MATCHALL "WRAP\\([^,]+, [a-z_0-9]+" heads "${text}")
    list(TRANSFORM heads REPLACE ".*, " "LINKER:--wrap=")
    target_link_options(${target} PUBLIC ${heads})
  endforeach()
endfunction()
add_wrappers(fault_harness drivers.c reuse.c system.c)

add_executable(cubewarp-faults scenarios.c scenarios_arrays.c scenarios_convolve.c
  scenarios_points.c scenarios_select.c scenarios_stack.c scenarios_warp.c)
target_link_libraries(cubewarp-faults PRIVATE fault_harness)

if(CUBEWARP_FITS)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(FITS_PARTS REQUIRED IMPORTED_TARGET cfitsio libdeflate libpng wcslib zlib)
  add_executable(cubewarp-faults-fits scenarios_fits.c $<TARGET_OBJECTS:cubewarp_fits>)
  target_link_libraries(cubewarp-faults-fits PRIVATE
                        fault_harness cubewarp_cards PkgConfig::FITS_PARTS)
  add_wrappers(cubewarp-faults-fits files.c)
  if(NOT sanitizers) # which take the allocator's place themselves
    target_sources(cubewarp-faults-fits PRIVATE libraries.c)
  endif()
endif()

if(CUBEWARP_SANITIZE_THREADS) # At sizes where calls share out their work.
  cubewarp_test(races_cpu cubewarp-faults --once --callers 2 --size 400,300)
  cubewarp_test(races_opencl cubewarp-faults --once --callers 3 --device opencl)
  if(CUBEWARP_FITS)
    cubewarp_test(races_fits cubewarp-faults-fits --once --size 500,400)
  endif()
  return()
endif()
cubewarp_test(faults_cpu cubewarp-faults)
if(NOT CUBEWARP_SANITIZE) # under which these take minutes
  cubewarp_test(faults_opencl cubewarp-faults --device opencl)
  foreach(device cpu opencl)
    cubewarp_test(growth_${device} cubewarp-faults --device ${device} --calls 10000)
  endforeach()
endif()
if(CUBEWARP_FITS)
  cubewarp_test(faults_fits cubewarp-faults-fits)
endif()
