/* Marks what a shared library exports. It is also included from C. */
#pragma once

#if defined(_WIN32) && defined(RECONCL_SHARED)
#ifdef RECONCL_BUILDING_CORE
#define RECONCL_API __declspec(dllexport)
#else
#define RECONCL_API __declspec(dllimport)
#endif
#ifdef RECONCL_BUILDING_IO
#define RECONCL_IO_API __declspec(dllexport)
#else
#define RECONCL_IO_API __declspec(dllimport)
#endif
#define RECONCL_HIDDEN
#elif defined(_WIN32)
#define RECONCL_API
#define RECONCL_IO_API
#define RECONCL_HIDDEN
#else
#define RECONCL_API __attribute__((visibility("default")))
#define RECONCL_IO_API RECONCL_API
/* A nested type would otherwise be exported with its class. */
#define RECONCL_HIDDEN __attribute__((visibility("hidden")))
#endif
