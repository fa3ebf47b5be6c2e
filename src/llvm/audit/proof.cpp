#include "llvm/audit/proof.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SparseSet.h>

namespace ralab::audit
{
namespace
{

/* Pairs of a variable and a location, in order. NOWHERE stands for all: the variable is undefined.
 */
using Knowledge = std::vector<std::pair<uint32_t, uint32_t>>;

using VariableSet = llvm::SparseSet<uint32_t, unsigned, llvm::identity, uint32_t>;

Knowledge intersect(const Knowledge &left, const Knowledge &right)
{
    Knowledge both;
    for (auto l = left.begin(), r = right.begin(); l != left.end() && r != right.end();) {
        if (l->first == r->first && l->second != r->second && l->second == NOWHERE) {
            both.push_back(*r++);
        } else if (l->first == r->first && l->second != r->second && r->second == NOWHERE) {
            both.push_back(*l++);
        } else if (*l == *r) {
            both.push_back(*l++);
            ++r;
        } else {
            ++(*l < *r ? l : r);
        }
    }
    return both;
}

/* Lists of numbers that share their tails. List 0 is empty. */
class Chains
{
  public:
    void clear()
    {
        links.resize(1);
    }

    uint32_t prepend(uint32_t item, uint32_t list)
    {
        links.push_back({item, list});
        return links.size() - 1;
    }

    template <typename Visit> void forEach(uint32_t list, Visit visit) const
    {
        for (; list; list = links[list].next)
            visit(links[list].item);
    }

    bool contains(uint32_t list, uint32_t item) const
    {
        while (list && links[list].item != item)
            list = links[list].next;
        return list;
    }

  private:
    struct Link {
        uint32_t item, next;
    };
    std::vector<Link> links{1};
};

class Prover
{
  public:
    explicit Prover(const Claims &given)
        : claims(given), live(given.blocks.size()), known(given.blocks.size()),
          reached(given.blocks.size()), pending(given.blocks.size()), values(given.cellCount)
    {
        contents.setUniverse(claims.cellCount);
    }

    std::optional<Refutation> run()
    {
        orderBlocks();
        findLiveVariables();
        Knowledge &start = known[claims.entry];
        for (uint32_t variable : live[claims.entry])
            start.emplace_back(variable, NOWHERE);
        for (pending.set(claims.entry); pending.any();)
            for (uint32_t block : llvm::reverse(postorder)) {
                if (!pending.test(block))
                    continue;
                pending.reset(block);
                enter(block);
                for (const Step &step : claims.blocks[block])
                    if (!take(step))
                        return Refutation{step,
                                          step.b == NOWHERE ? NOWHERE : contentOf(step.b).writer};
            }
        return std::nullopt;
    }

  private:
    static constexpr uint32_t UNDEFINED = 0;

    /* Where paths have met, a location may hold the values of several variables at once. */
    struct Content {
        uint32_t location, values, writer;

        unsigned getSparseSetIndex() const
        {
            return location;
        }
    };

    void orderBlocks()
    {
        predecessors.resize(claims.blocks.size());
        std::vector<std::pair<uint32_t, size_t>> path{{claims.entry, 0}};
        while (!path.empty()) {
            auto [block, next] = path.back();
            path.back().second++;
            if (next == claims.blocks[block].size()) {
                postorder.push_back(block);
                path.pop_back();
            } else if (const Step &step = claims.blocks[block][next];
                       step.action == Action::Leave) {
                if (predecessors[step.a].empty())
                    path.emplace_back(step.a, 0);
                predecessors[step.a].push_back(block);
            }
        }
    }

    void stepBack(const Step &step, VariableSet &needed) const
    {
        switch (step.action) {
        case Action::Define:
        case Action::Undefine:
            if (step.a != NOWHERE)
                needed.erase(step.a);
            break;
        case Action::CopyVariable:
            if (needed.erase(step.a))
                needed.insert(step.b);
            break;
        case Action::Expect:
        case Action::Match:
            needed.insert(step.a);
            break;
        case Action::Leave:
            for (uint32_t variable : live[step.a])
                needed.insert(variable);
            break;
        default:
            break;
        }
    }

    void findLiveVariables()
    {
        VariableSet needed;
        needed.setUniverse(claims.cellCount);
        for (uint32_t block : postorder)
            pending.set(block);
        while (pending.any())
            for (uint32_t block : postorder) {
                if (!pending.test(block))
                    continue;
                pending.reset(block);
                needed.clear();
                for (const Step &step : llvm::reverse(claims.blocks[block]))
                    stepBack(step, needed);
                if (needed.size() == live[block].size())
                    continue;
                live[block].assign(needed.begin(), needed.end());
                for (uint32_t predecessor : predecessors[block])
                    pending.set(predecessor);
            }
        for (std::vector<uint32_t> &variables : live)
            llvm::sort(variables);
    }

    Content &contentOf(uint32_t location)
    {
        return *contents.insert({location, 0, NOWHERE}).first;
    }

    void write(uint32_t location, uint32_t list, const Step &step)
    {
        contentOf(location) = {location, list, step.origin};
    }

    bool holds(uint32_t location, uint32_t variable)
    {
        return values[variable] == UNDEFINED ||
               held.contains(contentOf(location).values, values[variable]);
    }

    void enter(uint32_t block)
    {
        contents.clear();
        held.clear();
        lastValue = UNDEFINED;
        for (uint32_t variable : live[block])
            values[variable] = ++lastValue;
        for (auto [variable, location] : known[block]) {
            if (location == NOWHERE) {
                values[variable] = UNDEFINED;
                continue;
            }
            Content &content = contentOf(location);
            content.values = held.prepend(values[variable], content.values);
        }
    }

    void leave(uint32_t to)
    {
        holders.clear();
        holdersOf.assign(lastValue + 1, 0);
        for (const Content &content : contents)
            held.forEach(content.values, [&](uint32_t value) {
                holdersOf[value] = holders.prepend(content.location, holdersOf[value]);
            });
        Knowledge now;
        for (uint32_t variable : live[to]) {
            size_t first = now.size();
            if (values[variable] == UNDEFINED)
                now.emplace_back(variable, NOWHERE);
            holders.forEach(holdersOf[values[variable]],
                            [&](uint32_t location) { now.emplace_back(variable, location); });
            std::sort(now.begin() + first, now.end());
        }
        if (reached[to])
            now = intersect(known[to], now);
        if (!reached[to] || known[to] != now) {
            reached.set(to);
            known[to] = std::move(now);
            pending.set(to);
        }
    }

    void addValues(const Step &step)
    {
        uint32_t all = contentOf(step.a).values;
        held.forEach(contentOf(step.b).values, [&](uint32_t value) {
            if (!held.contains(all, value))
                all = held.prepend(value, all);
        });
        write(step.a, all, step);
    }

    /* False if the step is a claim that fails. A variable that is not live has a stale value, which
     * is copied only to others that are not. */
    bool take(const Step &step)
    {
        switch (step.action) {
        case Action::Define:
            lastValue++;
            if (step.a != NOWHERE)
                values[step.a] = lastValue;
            if (step.b != NOWHERE)
                write(step.b, step.a == NOWHERE ? 0 : held.prepend(lastValue, 0), step);
            break;
        case Action::Undefine:
            values[step.a] = UNDEFINED;
            break;
        case Action::CopyVariable:
            values[step.a] = values[step.b];
            break;
        case Action::CopyLocation:
            write(step.a, contentOf(step.b).values, step);
            break;
        case Action::Clobber:
            for (uint32_t location : claims.lists[step.a])
                write(location, 0, step);
            break;
        case Action::Expect:
            return holds(step.b, step.a);
        case Action::BeginMatch:
            matches = true;
            break;
        case Action::Match:
            matches = matches && holds(step.b, step.a);
            break;
        case Action::AddIfMatched:
            if (matches && step.a != NOWHERE)
                addValues(step);
            hasMatched |= matches;
            break;
        case Action::ExpectMatch:
            return std::exchange(hasMatched, false);
        case Action::Leave:
            leave(step.a);
        }
        return true;
    }

    const Claims &claims;
    std::vector<uint32_t> postorder;
    std::vector<std::vector<uint32_t>> predecessors, live; /* by block */
    std::vector<Knowledge> known;                          /* by block, once it is reached */
    llvm::BitVector reached, pending;

    /* Within a block, values are numbers. */
    std::vector<uint32_t> values; /* by variable */
    llvm::SparseSet<Content, unsigned, llvm::identity, uint32_t> contents;
    Chains held, holders;
    std::vector<uint32_t> holdersOf; /* by value */
    uint32_t lastValue = UNDEFINED;
    bool matches = false, hasMatched = false;
};

} // namespace

std::optional<Refutation> refute(const Claims &claims)
{
    return Prover(claims).run();
}

} // namespace ralab::audit
