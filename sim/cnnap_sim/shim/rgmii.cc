// A gigabit PHY on the pins of a board's Ethernet port. It clocks the port and the rest of the board in step.
#include DESIGN_HEADER

#include "datagrams.h"

constexpr uint64_t PHY_HZ = 125000000;
constexpr unsigned SLEEP_AFTER = 256;  // bytes' time; a frame takes far less to cross the port
constexpr uint16_t IN_FRAME = 0x100;

struct Bench : Design {
    using Design::Design;

    void *board = nullptr;
    BoardCycle board_cycle = nullptr;
    uint64_t board_hz = 0, mac_divisor = 0;

    // Runs for one byte's time. The byte in each direction has IN_FRAME set, or is 0 between frames.
    uint16_t byte_time(uint16_t sent) {
        unsigned edges = (phase += board_hz) / PHY_HZ;
        phase %= PHY_HZ;
        if (sent || streams.up.valid) quiet = 0;
        if (quiet >= SLEEP_AFTER) {
            streams.up.ready = 0;
            while (edges--) board_cycle(board, &streams);
            return 0;
        }
        for (; edges > 1; edges--) {
            prepare(true);
            rise(true);
        }
        // The falling edge carries the high half of the last byte, and the rising edge the low half of this one.
        SET(rxclk, 0);
        SET(rxdata, last_sent >> 4 & 0xf);
        prepare(edges);
        uint16_t heard = half_heard ? half_heard | GET(txdata) << 4 : 0;
        SET(rxclk, 1);
        SET(rxdata, sent & 0xf);
        SET(rxctl, sent != 0);
        rise(edges);
        half_heard = GET(txctl) && GET(txclk) ? IN_FRAME | GET(txdata) : 0;
        last_sent = sent;
        quiet = heard || streams.down.valid ? 0 : quiet + 1;
        return heard;
    }

private:
    void settle() {
        do top.eval();
        while (top.commit());
    }

    // Lowers the core's clock. If it is about to rise, the two sides first show each other their outputs.
    void prepare(bool edge) {
        SET(clk, 0);
        if (edge) {
            GET_TOKEN(down, streams.down);
            streams.up.ready = GET(upready);
            board_cycle(board, &streams);
            SET_TOKEN(up, streams.up);
            SET(downready, streams.down.ready);
        }
        settle();
    }

    void rise(bool edge) {
        if (edge) {
            SET(clk, 1);
            SET(macclk, cycles++ % mac_divisor == 0);
        }
        settle();
    }

    Datagrams streams = {};
    uint64_t phase = 0;
    unsigned quiet = 0;
    uint16_t last_sent = 0, half_heard = 0;
};

#include "exports.h"

EXPORT void attach(Bench *bench, void *board, BoardCycle cycle, uint64_t hz, uint64_t mac_divisor) {
    bench->board = board;
    bench->board_cycle = cycle;
    bench->board_hz = hz;
    bench->mac_divisor = mac_divisor;
}

// Runs for the time of `bytes`, sending the frame first, and records what the board sends in each.
EXPORT void converse(Bench *bench, const uint8_t *frame, uint64_t length, uint16_t *heard, uint64_t bytes) {
    for (uint64_t n = 0; n < bytes; n++) heard[n] = bench->byte_time(n < length ? IN_FRAME | frame[n] : 0);
}
