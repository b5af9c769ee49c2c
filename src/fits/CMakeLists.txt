find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(FITS REQUIRED IMPORTED_TARGET cfitsio libdeflate libpng wcslib zlib)
include(cards/cards.cmake)

# The array library does not export its helpers, so this one has its own from the same source.
add_library(cubewarp_fits SHARED
  blank.c convolve.c cube.c detour.c frame_table.c job.c pile.c pixel_table.c preview.c route.c
  stack.c stream.c uncertainty.c warp.c where.c
  io/bytes.c io/cfitsio.c io/decode.c io/encode.c io/input.c io/output.c io/reader.c io/rice.c
  io/roles.c io/tiling.c io/values.c io/writer.c
  world/celestial.c world/cover.c world/detector.c world/link.c world/place.c world/ripple.c
  world/solar.c world/world.c
  ../core/load.c ../core/pool.c ../core/threads.c)
target_include_directories(cubewarp_fits PRIVATE ..)
target_link_libraries(cubewarp_fits PUBLIC cubewarp
                                    PRIVATE cubewarp_cards PkgConfig::FITS m Threads::Threads
                                            ${CMAKE_DL_LIBS})
# cfitsio gives only its headers and its folder here: io/cfitsio.c loads it.
target_link_options(cubewarp_fits PRIVATE LINKER:-z,nodelete LINKER:--as-needed)
set_target_properties(cubewarp_fits PROPERTIES
  EXPORT_NAME fits VERSION ${PROJECT_VERSION} SOVERSION 0)
install(TARGETS cubewarp_fits EXPORT cubewarp-targets)
