// Drives the core's AXI4-Lite and AXI4-Stream ports. Every call runs a bounded number of cycles.
#include DESIGN_HEADER

// How far an exchange has got. simulator.py has the same structure.
struct Progress {
    uint64_t sent, received, quiet_cycles, finished;
};

struct Bench : Design {
    using Design::Design;

    // These two return the AXI response, or -1 if there is none within the limit.
    int read(uint32_t address, uint32_t *value, uint64_t limit) {
        bool asking = true;
        int response = -1;
        SET(araddr, address);
        SET(rready, 1);
        while (response < 0 && limit--) {
            SET(arvalid, asking);
            evaluate();
            if (GET(arready)) asking = false;
            if (GET(rvalid)) {
                *value = GET(rdata);
                response = GET(rresp);
            }
            clock();
        }
        SET(arvalid, 0);
        return response;
    }

    int write(uint32_t address, uint32_t value, uint64_t limit) {
        bool addressing = true, writing = true;
        int response = -1;
        SET(awaddr, address);
        SET(wdata, value);
        SET(wstrb, 0b1111);
        SET(bready, 1);
        while (response < 0 && limit--) {
            SET(awvalid, addressing);
            SET(wvalid, writing);
            evaluate();
            if (GET(awready)) addressing = false;
            if (GET(wready)) writing = false;
            if (GET(bvalid)) response = GET(bresp);
            clock();
        }
        SET(awvalid, 0);
        SET(wvalid, 0);
        return response;
    }

    // Pausing the clock between calls is invisible to the design, so cycle counts do not depend on the limit.
    void exchange(Progress &at, const uint32_t *command, uint64_t length, uint32_t *answer, uint64_t limit) {
        at.received = 0;
        while (limit-- && !(at.finished && at.sent == length)) {
            bool sending = at.sent < length;
            SET(svalid, sending);
            SET(sdata, sending ? command[at.sent] : 0);
            SET(slast, at.sent + 1 == length);
            SET(mready, !at.finished);
            evaluate();
            at.quiet_cycles++;
            if (sending && GET(sready)) {
                at.sent++;
                at.quiet_cycles = 0;
            }
            if (!at.finished && GET(mvalid)) {
                answer[at.received++] = GET(mdata);
                at.finished = GET(mlast);
                at.quiet_cycles = 0;
            }
            clock();
        }
        SET(svalid, 0);
        SET(mready, 0);
    }
};

#include "exports.h"

EXPORT int read_register(Bench *bench, uint32_t address, uint32_t *value, uint64_t limit) {
    return bench->read(address, value, limit);
}

EXPORT int write_register(Bench *bench, uint32_t address, uint32_t value, uint64_t limit) {
    return bench->write(address, value, limit);
}

// The answer must have room for one word a cycle.
EXPORT void exchange(Bench *bench, Progress *at, const uint32_t *command, uint64_t length, uint32_t *answer,
                     uint64_t limit) {
    bench->exchange(*at, command, length, answer, limit);
}
