// A design compiled by CXXRTL. A cycle is: set the inputs, evaluate(), read the outputs, clock().
#include <cstdint>
#include <string>

#include "design.cc"
#ifdef WAVEFORM
#include <cxxrtl/cxxrtl_vcd.h>
#endif

#define SET(port, level) top.p_##port.set<uint32_t>(level)
#define GET(port) top.p_##port.get<uint32_t>()

class Design {
public:
    uint64_t cycles = 0;

#ifdef WAVEFORM
    uint64_t first_recorded = 0, end_recorded = 0;

    void start_waveform(unsigned depth) {
        cxxrtl::debug_items items;
        top.debug_info(&items, nullptr, "top ");
        vcd.timescale(1, "ns");
        vcd.add(items, [depth](const std::string &path, const cxxrtl::debug_item &item) {
            return item.type != cxxrtl::debug_item::MEMORY && path.find('$') == std::string::npos &&
                   std::count(path.begin(), path.end(), ' ') <= depth;
        });
    }

    const char *take_waveform() {
        taken.swap(vcd.buffer);
        vcd.buffer.clear();
        return taken.c_str();
    }
#endif

protected:
    cxxrtl_design::p_top top;

    // One pass yields both this cycle's outputs and the next state, so the falling edge is never simulated.
    void evaluate() {
#ifndef ONE_PASS
        // Some word of logic feeds itself, if only through different bits, and must settle first.
        SET(clk, 0);
        top.step();
#endif
        top.prev_p_clk.set<uint32_t>(0);
        SET(clk, 1);
        top.eval();
    }

    void clock() {
#ifdef WAVEFORM
        if (first_recorded <= cycles && cycles < end_recorded) {
            vcd.sample(10 * cycles);
            SET(clk, 0);
            vcd.sample(10 * cycles + 5);
        }
#endif
        top.commit();
        cycles++;
    }

#ifdef WAVEFORM
private:
    cxxrtl::vcd_writer vcd;
    std::string taken;
#endif
};
