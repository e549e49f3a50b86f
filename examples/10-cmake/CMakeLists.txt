# Finds Weft by pkg-config, and embeds the kernel so that the program runs from any folder.
cmake_minimum_required(VERSION 3.13)
project(embedded C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(WEFT REQUIRED IMPORTED_TARGET weft)
pkg_get_variable(WEFT_EMBED weft embed)

add_custom_command(
  OUTPUT kernels.c
  COMMAND ${WEFT_EMBED} kernel_files ${CMAKE_CURRENT_SOURCE_DIR} powers.weft > kernels.c
  DEPENDS powers.weft
  VERBATIM)
add_executable(embedded main.c kernels.c)
target_link_libraries(embedded PRIVATE PkgConfig::WEFT)
