// The far end of a board's UART (8 data bits, no parity, one stop bit), and the place for its Ethernet port.
#include DESIGN_HEADER

#include "datagrams.h"

struct Bench : Design {
    using Design::Design;

    // Runs for one character's time. Sends the byte unless it is negative, and returns the byte heard, or -1.
    int character(int byte, unsigned divisor) {
        unsigned levels = byte < 0 ? ~0u : 0x200 | byte << 1;
        int heard = -1;
        SET(downvalid, 0);
        SET(upready, 0);
        for (unsigned cycle = 0; cycle < 10 * divisor; cycle++) {
            SET(rx, levels >> cycle / divisor & 1);
            evaluate();
            unsigned level = GET(tx);
            clock();
            if (!listening && level) continue;
            if (listening % divisor == divisor / 2) shifted = shifted >> 1 | level << 9;
            if (++listening > 9 * divisor + divisor / 2) {
                heard = shifted >> 1 & 0xff;
                listening = 0;
            }
        }
        return heard;
    }

    void cycle(Datagrams &streams) {
        SET(rx, 1);
        SET_TOKEN(down, streams.down);
        SET(upready, streams.up.ready);
        evaluate();
        GET_TOKEN(up, streams.up);
        streams.down.ready = GET(downready);
        clock();
    }

private:
    unsigned listening = 0;  // cycles since the start bit
    unsigned shifted = 0;
};

#include "exports.h"

EXPORT void *itself(Bench *bench) { return bench; }

EXPORT BoardCycle cycle_function(Bench *) {
    return [](void *board, Datagrams *streams) { static_cast<Bench *>(board)->cycle(*streams); };
}

// Runs for `characters` times, sending the input first. Returns the number of bytes heard.
EXPORT uint64_t converse(Bench *bench, unsigned divisor, const uint8_t *input, uint64_t length, uint8_t *output,
                         uint64_t characters) {
    uint64_t count = 0;
    for (uint64_t n = 0; n < characters; n++) {
        int heard = bench->character(n < length ? input[n] : -1, divisor);
        if (heard >= 0) output[count++] = heard;
    }
    return count;
}
