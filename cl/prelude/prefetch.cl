// Asks a CPU to fetch a cache line that will soon be needed. OpenCL's own prefetch() does nothing
// on PoCL.

#define CACHE_LINE 64

#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define prefetch_line(pointer) __builtin_prefetch((const void*)(size_t)(pointer))
#else
#define prefetch_line(pointer)
#endif
