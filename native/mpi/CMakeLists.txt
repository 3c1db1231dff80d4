# The optional addon, which is built only where there is an MPI.

# What an earlier search has cached may be of another MPI.
get_cmake_property(cached CACHE_VARIABLES)
list(FILTER cached INCLUDE REGEX "^MPI")
foreach(name IN LISTS cached)
  unset(${name} CACHE)
endforeach()

if(DEFINED ENV{MPICXX})
  set(MPI_CXX_COMPILER $ENV{MPICXX})
endif()
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  return()
endif()

add_library(prater_mpi SHARED mpi.cc ${CMAKE_JS_SRC})
set_target_properties(prater_mpi PROPERTIES PREFIX "" SUFFIX ".node")
target_include_directories(prater_mpi SYSTEM PRIVATE ${CMAKE_JS_INC})
target_compile_definitions(prater_mpi PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS)
target_compile_options(prater_mpi PRIVATE -Wall -Wextra)
target_link_libraries(prater_mpi PRIVATE ${CMAKE_JS_LIB} MPI::MPI_CXX)
