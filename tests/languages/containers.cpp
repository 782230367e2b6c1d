// The containers that call into the C++ library, under random operations. Each item hashes all that it sees.
#include <algorithm>
#include <list>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include <warpway.h>

namespace {

struct Trial {
    uint64_t hash = 0, state;
    unsigned below(unsigned end) { return ((state = state * 6364136223846793005u + 1442695040888963407u) >> 33) % end; }
    void add(uint64_t x) { hash = (hash << 29 | hash >> 35) * 0x9e3779b97f4a7c15u + x; }
    template <typename All> void add_all(const All &all) { for (auto &&each : all) add(each); }
};

// The black nodes on each path down from `node`, or a great number if the tree breaks a rule.
int height(const std::_Rb_tree_node_base *node) {
    int black = -1;
    const std::_Rb_tree_node_base *pending[24] = {node};
    for (int depths[24] = {0}, count = 1; count--;) {
        auto at = pending[count];
        int depth = depths[count] + (at && at->_M_color == std::_S_black);
        if (!at && black >= 0 && depth != black) return 1000;
        if (!at) black = depth;
        else for (auto child : {at->_M_left, at->_M_right}) {
            if (child && (child->_M_parent != at || at->_M_color + child->_M_color == 0)) return 1000;
            depths[count] = depth, pending[count++] = child;
        }
    }
    return black;
}

void trees(Trial &trial) {
    std::multiset<unsigned> keys;
    std::map<unsigned, unsigned> counts;
    for (int round = 0; round < 300; round++) {
        unsigned key = trial.below(60);
        auto found = keys.lower_bound(key);
        if (trial.below(300) < unsigned(round) && found != keys.end()) keys.erase(found);
        else keys.insert(key), counts[key % 7] += round;
        if (!keys.empty()) trial.add(*keys.begin() + 64 * *keys.rbegin()), trial.add(height(keys.end()._M_node->_M_parent) < 9);
    }
    trial.add_all(keys);
    for (auto it = counts.rbegin(); it != counts.rend(); ++it) trial.add(it->second);
}

void tables(Trial &trial) {
    std::unordered_map<unsigned, unsigned> counts;
    std::unordered_set<double> fractions;
    counts.max_load_factor(0.5f + trial.below(4));
    for (int round = trial.below(200); round--;) counts[trial.below(5000)]++, trial.add(counts.bucket_count());
    fractions.reserve(trial.below(30));
    for (int round = 0; round < 20; round++) fractions.insert(trial.below(40) / 8.0);
    for (auto [key, count] : counts) trial.add(key + count);
    for (double fraction : fractions) trial.add(8 * fraction);
}

void lists(Trial &trial) {
    std::list<unsigned> first, second;
    for (int round = 0; round < 60; round++) {
        switch (trial.below(7)) {
        case 0: first.swap(second); break;
        case 1: first.reverse(); break;
        case 2: if (!first.empty()) first.pop_front(); break;
        case 3: second.splice(second.begin(), first, std::next(first.begin(), first.size() / 2), first.end()); break;
        default: first.push_back(trial.below(100));
        }
    }
    first.sort();
    trial.add_all(first), trial.add_all(second);
    for (auto it = second.rbegin(); it != second.rend(); ++it) trial.add(*it);
}

void strings(Trial &trial) {
    std::string text(trial.below(30), 'a'), other = "xyz";
    for (int round = 0; round < 60; round++) {
        size_t at = trial.below(text.size() + 1), from = trial.below(text.size() + 1), count = trial.below(12);
        switch (trial.below(11)) {
        case 0: text.replace(at, trial.below(9), text, from, count); break;
        case 1: text.insert(at, count, 'b' + round % 20); break;
        case 2: text.erase(at, count); break;
        case 3: text.swap(other); break;
        case 4: other = text.substr(at) + std::to_string(round); break;
        case 5: text.append(text, from, count).push_back('a' + round % 26); break;
        case 6: text.resize(3 * count, 'c'); break;
        case 7: text.reserve(6 * count); break;
        case 8: text.shrink_to_fit(); break;
        case 9: text.assign(text, from, 40); break;
        default: other = text;
        }
        trial.add(text.capacity()), trial.add(std::hash<std::string>()(text)), trial.add(text.c_str()[text.size()]);
        trial.add(text.find("ab", from)), trial.add(text.rfind('c', from)), trial.add(text.find_first_not_of("ac", from));
        trial.add(text.find_last_of(other)), trial.add(text.compare(std::min(at, text.size()), count, other) < 0);
    }
}

void owners(Trial &trial) {
    std::weak_ptr<std::string> watcher;
    {
        auto first = std::make_shared<std::string>(trial.below(40), 'o');
        auto second = first;
        watcher = second;
        trial.add(first.use_count() + watcher.lock()->size());
    }
    trial.add(watcher.expired());
}

// Each generator has another range, of which the library takes the logarithm in `long double`.
template <typename Generator> void draws(Trial &trial) {
    Generator generator(trial.below(1000));
    trial.add(std::uniform_real_distribution<double>(0, 1)(generator) * 0x1p53);
    trial.add(std::uniform_real_distribution<float>(0, 1)(generator) * 0x1p24);
    trial.add(std::uniform_int_distribution<int>(0, 999)(generator));
    trial.add(std::normal_distribution<double>(1000, 50)(generator));
}

// About one product in 2000 is changed by being rounded twice.
void products(Trial &trial) {
    for (int round = 0; round < 200; round++) {
        double x = (trial.below(1 << 30) * 0x1p23 + trial.below(1 << 23)) * (round % 2 ? -0x1p-900 : 0x1p-20);
        float y = trial.below(1 << 24) * 0x1p-9f;
        trial.add(__builtin_bit_cast(uint64_t, double(x * 2147483646.0L)));
        trial.add(__builtin_bit_cast(uint32_t, float(y * 9007199254740881.0L)));
    }
}

}  // namespace

extern "C" void mix(uint64_t *out, uint32_t seed) {
    Trial trial{0, seed + warpway_global_id(0)};
    trees(trial), tables(trial), lists(trial), strings(trial), owners(trial), products(trial);
    draws<std::mt19937>(trial), draws<std::minstd_rand>(trial), draws<std::ranlux24_base>(trial);
    out[warpway_global_id(0)] = trial.hash;
}
