// A design compiled by Verilator. A cycle is: set the inputs, evaluate(), read the outputs, clock().
#include <cstdint>

#include "Vtop.h"
#ifdef WAVEFORM
#include "verilated_vcd_c.h"
#endif

#define SET(port, level) top.port = (level)
#define GET(port) uint32_t(top.port)

class Design {
public:
    uint64_t cycles = 0;

    explicit Design([[maybe_unused]] const char *waveform) : top(single_threaded(context)) {
#ifdef WAVEFORM
        context.traceEverOn(true);
        top.trace(&vcd, WAVEFORM);
        vcd.open(waveform);
#endif
    }

    bool flush_waveform() {
#ifdef WAVEFORM
        vcd.flush();
        return vcd.isOpen();
#else
        return true;
#endif
    }

protected:
    VerilatedContext context;
    Vtop top;

    void evaluate() {
        SET(clk, 0);
        top.eval();
#ifdef WAVEFORM
        vcd.dump(10 * cycles + 5);
#endif
    }

    void clock() {
        SET(clk, 1);
        top.eval();
        cycles++;
#ifdef WAVEFORM
        vcd.dump(10 * cycles);
#endif
    }

private:
    static VerilatedContext *single_threaded(VerilatedContext &context) {
        context.threads(1);
        return &context;
    }

#ifdef WAVEFORM
    VerilatedVcdC vcd;
#endif
};
