// The functions that every shim offers to Python. Include it after defining Bench, a subclass of Design.
#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

EXPORT Bench *create() { return new Bench(); }
EXPORT void destroy(Bench *bench) { delete bench; }
EXPORT uint64_t cycles(Bench *bench) { return bench->cycles; }

#ifdef WAVEFORM
#include "states.h"

// Records from cycle `first` up to `end`. Returns the names of the design's states, as JSON.
EXPORT const char *start_waveform(Bench *bench, uint64_t first, uint64_t end, unsigned depth) {
    bench->first_recorded = first;
    bench->end_recorded = end;
    bench->start_waveform(depth);
    return STATE_NAMES;
}

// The VCD since the last call, which lasts until the next.
EXPORT const char *take_waveform(Bench *bench) { return bench->take_waveform(); }
#endif
