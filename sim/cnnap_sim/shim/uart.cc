// The far end of a board's UART: 8 data bits, no parity, one stop bit.
#include DESIGN_HEADER

struct Bench : Design {
    using Design::Design;

    // Runs for one character's time. Sends the byte unless it is negative, and returns the byte heard, or -1.
    int character(int byte, unsigned divisor) {
        unsigned levels = byte < 0 ? ~0u : 0x200 | byte << 1;
        int heard = -1;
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

private:
    unsigned listening = 0;  // cycles since the start bit
    unsigned shifted = 0;
};

#include "exports.h"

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
