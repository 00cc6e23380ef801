// A C interface to any CXXRTL model: its ports, its clocks, and channels that move arrays through it.
// ports.inc has a PORT(name) line for each port, and an EDGE(name) line for each clock.
#include <cxxrtl/cxxrtl.h>
#if SETTLES_AT_ONCE
// Nobody asks whether such a model changed, so its registers need no comparison and no branch.
namespace cxxrtl_design {
template<size_t N> struct wire : cxxrtl::wire<N> {
    using cxxrtl::wire<N>::wire;
    CXXRTL_ALWAYS_INLINE bool commit(cxxrtl::observer &) { return this->curr = this->next, false; }
};
}
#endif
#include "model.cc"
#ifdef WAVEFORMS
#include <cxxrtl/cxxrtl_vcd.h>
#endif

struct Port { uint32_t *read, *write; int64_t words; };
struct Clock { uint32_t *level, *before; int64_t period, next_edge, cycle; };
struct Channel {
    Port *ports;
    int64_t port_count, words, is_source;
    Clock *clock;
    uint32_t *valid, *ready;  // A null one is always high.
    uint8_t *pattern;         // Repeats; in a clock where it is 0, the channel rests.
    int64_t pattern_length;
    uint32_t *rows;
    int64_t *cycles;          // When each row moved; for a source, until then, the earliest that it may.
    int64_t position, limit, waiting, waits, violations;
};
struct Model {
    cxxrtl_design::TOP top;
    int64_t now = 0;
#ifdef WAVEFORMS
    cxxrtl::debug_items items;
    cxxrtl::vcd_writer vcd;
#endif
};

template<size_t N> static Port port_of(cxxrtl::value<N> &v) { return {v.data, v.data, v.chunks}; }
template<size_t N> static Port port_of(cxxrtl::wire<N> &w) { return {w.curr.data, w.next.data, w.curr.chunks}; }

static bool is_high(const uint32_t *signal) { return !signal || *signal; }

static void drive(Channel &c) {
    bool awake = c.pattern[c.clock->cycle % c.pattern_length];
    if (!c.is_source) {
        if (c.ready) *c.ready = awake;
        return;
    }
    if (c.waiting) return;
    c.waiting = awake && c.position < c.limit && c.cycles[c.position] <= c.clock->cycle;
    if (c.valid) *c.valid = c.waiting;
    // A payload without its valid may change, and a design must not rest on either that or its holding.
    if (!c.waiting && !(c.valid && c.clock->cycle & 1)) return;
    uint32_t *word = c.rows + c.position * c.words;
    for (Port *port = c.ports; port < c.ports + c.port_count; port++)
        for (int64_t n = 0; n < port->words; n++) port->write[n] = c.waiting ? *word++ : 0;
}

static void sample(Channel &c) {
    bool valid = c.is_source ? c.waiting : is_high(c.valid), ready = is_high(c.ready), changed = false;
    if (!c.is_source && valid) {
        uint32_t *word = c.rows + c.position * c.words;
        for (Port *port = c.ports; port < c.ports + c.port_count; port++)
            for (int64_t n = 0; n < port->words; n++, word++) {
                changed |= *word != port->read[n];
                *word = port->read[n];
            }
    }
    c.violations += c.waiting && (changed || !valid);
    c.waiting = valid && !ready;
    c.waits += c.waiting;
    if (valid && ready) c.cycles[c.position++] = c.clock->cycle;
}

extern "C" {

void settle(Model *m) {
    do m->top.eval();
    while (m->top.commit() && !SETTLES_AT_ONCE);
}

Model *create(Port *ports, uint32_t **edges) {
    Model *m = new Model;
#define PORT(name) *ports++ = port_of(m->top.name);
#define EDGE(name) *edges++ = m->top.prev_##name.data;
#include "ports.inc"
#ifdef WAVEFORMS
    m->top.debug_info(&m->items, nullptr, "top ");
    m->vcd.timescale(1, "ps");
    m->vcd.add_without_memories(m->items);
#endif
    settle(m);
    return m;
}

void destroy(Model *m) { delete m; }

static void record(Model *m, int64_t time, bool recording) {
    settle(m);
#ifdef WAVEFORMS
    if (recording) m->vcd.sample(time);
#endif
}

#ifdef WAVEFORMS
const char *waveform(Model *m) {
    static std::string text;
    text.clear();
    text.swap(m->vcd.buffer);
    return text.c_str();
}
#endif

// Runs until clocks[0] reaches `cycle`, `watched` reaches `position`, or a sink is full.
void run(Model *m, Clock *clocks, int64_t clock_count, Channel **channels, int64_t channel_count,
         int64_t cycle, Channel *watched, int64_t position, int64_t recording) {
    Clock *clocks_end = clocks + clock_count;
    Channel **channels_end = channels + channel_count;
    for (bool full = false; !full && clocks->cycle < cycle && !(watched && watched->position >= position);) {
        int64_t edge = clocks->next_edge;
        for (Clock *k = clocks; k < clocks_end; k++) edge = k->next_edge < edge ? k->next_edge : edge;
        for (Channel **c = channels; c < channels_end; c++)
            if ((*c)->clock->next_edge == edge) drive(**c);
        if (recording || !SETTLES_AT_ONCE) {
            record(m, m->now, recording);
            for (Clock *k = clocks; k < clocks_end; k++)
                if (k->next_edge == edge) *k->level = 0;
            record(m, (m->now + edge) / 2, recording);
        }
        // One evaluation gives both the outputs before the edge and the state after it.
        for (Clock *k = clocks; k < clocks_end; k++)
            if (k->next_edge == edge) *k->level = 1, *k->before = 0;
        m->top.eval();
        for (Channel **c = channels; c < channels_end; c++)
            if ((*c)->clock->next_edge == edge) {
                sample(**c);
                full |= !(*c)->is_source && (*c)->position == (*c)->limit;
            }
        m->top.commit();
        if (!SETTLES_AT_ONCE) settle(m);
        for (Clock *k = clocks; k < clocks_end; k++)
            if (k->next_edge == edge) k->next_edge += k->period, k->cycle++;
        m->now = edge;
    }
}

}
