// The functions that every shim offers to Python. Include it after defining Bench, a subclass of Design.
#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

EXPORT Bench *create(const char *waveform) { return new Bench(waveform); }
EXPORT void destroy(Bench *bench) { delete bench; }
EXPORT uint64_t cycles(Bench *bench) { return bench->cycles; }
EXPORT bool flush_waveform(Bench *bench) { return bench->flush_waveform(); }
