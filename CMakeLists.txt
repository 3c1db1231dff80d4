cmake_minimum_required(VERSION 3.15)
project(prater CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Threads REQUIRED)
find_path(OPENCL_HEADERS CL/cl.h PATHS ENV CUDA_PATH PATH_SUFFIXES include opt/opencl-headers/include
          HINTS ENV HOMEBREW_PREFIX)
if(NOT OPENCL_HEADERS)
  message(FATAL_ERROR "The OpenCL headers are missing. On Debian or Ubuntu, run: sudo apt-get install opencl-c-headers")
endif()

file(GLOB SOURCES CONFIGURE_DEPENDS native/*.cc)
add_library(prater SHARED ${SOURCES} ${CMAKE_JS_SRC})
set_target_properties(prater PROPERTIES PREFIX "" SUFFIX ".node")
target_include_directories(prater SYSTEM PRIVATE ${CMAKE_JS_INC} ${OPENCL_HEADERS})
target_compile_definitions(prater PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
target_link_libraries(prater PRIVATE ${CMAKE_JS_LIB} Threads::Threads ${CMAKE_DL_LIBS})

if(MSVC)
  # Windows links against an import library for Node-API, which cmake-js describes but does not make.
  execute_process(COMMAND ${CMAKE_AR} /def:${CMAKE_JS_NODELIB_DEF} /out:${CMAKE_JS_NODELIB_TARGET}
                          ${CMAKE_STATIC_LINKER_FLAGS})
else()
  target_compile_options(prater PRIVATE -Wall -Wextra)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Idle background threads may outlive the worker that loaded the addon.
  target_link_options(prater PRIVATE -Wl,-z,nodelete)
endif()

add_subdirectory(native/mpi)

# The package leaves the tests out.
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/test/addon)
  add_subdirectory(test/addon)
endif()
