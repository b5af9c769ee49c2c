# The .pro files and the library that they load share one folder, in the build tree and installed.
set(idl_build_dir ${PROJECT_BINARY_DIR}/idl)
set(idl_install_dir ${CMAKE_INSTALL_LIBDIR}/cubewarp/idl)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

include(${PROJECT_SOURCE_DIR}/src/fits/cards/cards.cmake)
add_library(cubewarp_idl MODULE
  affine.c congrid.c convol.c job.c points.c pool.c register.c select.c session.c stack.c)
target_include_directories(cubewarp_idl PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cubewarp_idl PRIVATE cubewarp_cards cubewarp_static m)
# nodelete: .FULL_RESET_SESSION unloads libraries, which must not happen under our worker threads.
target_link_options(cubewarp_idl PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(cubewarp_idl PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${idl_build_dir} LINK_DEPENDS ${exports} INSTALL_RPATH "")

if(CUBEWARP_FITS)
  add_library(cubewarp_idl_world MODULE world.c)
  target_include_directories(cubewarp_idl_world PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(cubewarp_idl_world PRIVATE cubewarp_fits m)
  set_target_properties(cubewarp_idl_world PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${idl_build_dir} INSTALL_RPATH "$ORIGIN/../..")
  install(TARGETS cubewarp_idl_world LIBRARY DESTINATION ${idl_install_dir})
endif()

file(MAKE_DIRECTORY ${idl_build_dir})
file(GLOB routines CONFIGURE_DEPENDS pro/*.pro)
foreach(routine ${routines})
  configure_file(${routine} ${idl_build_dir} COPYONLY)
endforeach()

install(TARGETS cubewarp_idl LIBRARY DESTINATION ${idl_install_dir})
install(FILES ${routines} DESTINATION ${idl_install_dir})
