// A design compiled by Verilator. A cycle is: set the inputs, evaluate(), read the outputs, clock().
#include <cstdint>
#include <string>

#include "Vtop.h"
#ifdef WAVEFORM
#include "verilated_vcd_c.h"

struct VcdText : VerilatedVcdFile {
    std::string text;

    bool open(const std::string &) override { return true; }
    void close() override {}
    ssize_t write(const char *bytes, ssize_t length) override {
        text.append(bytes, length);
        return length;
    }
};
#endif

#define SET(port, level) top.port = (level)
#define GET(port) uint32_t(top.port)

class Design {
public:
    uint64_t cycles = 0;

    Design() : top(single_threaded(context)) {}

#ifdef WAVEFORM
    uint64_t first_recorded = 0, end_recorded = 0;

    // The depth was fixed when the design was translated.
    void start_waveform(unsigned) {
        context.traceEverOn(true);
        top.trace(&vcd, 99);
        vcd.open("waveform");
    }

    const char *take_waveform() {
        vcd.flush();
        taken.swap(written.text);
        written.text.clear();
        return taken.c_str();
    }
#endif

protected:
    VerilatedContext context;
    Vtop top;

    void evaluate() {
        SET(clk, 0);
        top.eval();
#ifdef WAVEFORM
        if (recording()) vcd.dump(10 * cycles + 5);
#endif
    }

    void clock() {
        SET(clk, 1);
        top.eval();
        cycles++;
#ifdef WAVEFORM
        if (recording()) vcd.dump(10 * cycles);
#endif
    }

private:
    static VerilatedContext *single_threaded(VerilatedContext &context) {
        context.threads(1);
        return &context;
    }

#ifdef WAVEFORM
    bool recording() const { return first_recorded <= cycles && cycles < end_recorded; }

    VcdText written;
    VerilatedVcdC vcd{&written};
    std::string taken;
#endif
};
