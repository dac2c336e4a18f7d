// The two streams between a board's Ethernet port and the rest of it. Each side is a library of its own, so that the
// core keeps the speed of a design with one clock, and the port can sleep while the cable is quiet.
#include <cstdint>

struct Stream {
    uint32_t token[3], valid, ready;
};

struct Datagrams {
    Stream down, up;
};

// Gives the board's outputs for this cycle, and then clocks it.
using BoardCycle = void (*)(void *board, Datagrams *streams);

#define SET_TOKEN(name, stream) \
    SET(name##0, stream.token[0]), SET(name##1, stream.token[1]), SET(name##2, stream.token[2]), \
    SET(name##valid, stream.valid)
#define GET_TOKEN(name, stream) \
    stream.token[0] = GET(name##0), stream.token[1] = GET(name##1), stream.token[2] = GET(name##2), \
    stream.valid = GET(name##valid)
