// Instantiates the standard library's containers and algorithms.
#include <algorithm>
#include <deque>
#include <map>
#include <queue>
#include <string>
#include <unordered_map>
#include <vector>

using Words = std::vector<std::string>;

std::map<std::string, int> count_words(const Words &words)
{
    std::map<std::string, int> counts;
    for (const std::string &word : words)
        if (++counts[word] == 100)
            counts.erase(word);
    return counts;
}

void sort_by_length(Words &words)
{
    std::stable_sort(words.begin(), words.end(), [](const std::string &a, const std::string &b) {
        return a.size() < b.size();
    });
}

double sort_below_median(std::vector<double> &values)
{
    auto middle = values.begin() + values.size() / 2;
    std::nth_element(values.begin(), middle, values.end());
    std::sort(values.begin(), middle);
    return *middle;
}

void splice(std::deque<long> &queue, long at, const std::vector<long> &items)
{
    queue.insert(queue.begin() + at, items.begin(), items.end());
    queue.erase(queue.begin(), queue.begin() + at);
}

using Arc = std::pair<double, long>;

std::unordered_map<long, double> distances(const std::unordered_multimap<long, Arc> &arcs,
                                           long from)
{
    std::unordered_map<long, double> settled;
    std::priority_queue<Arc, std::vector<Arc>, std::greater<>> open;
    for (open.push({0, from}); !open.empty();) {
        auto [distance, node] = open.top();
        open.pop();
        if (settled.emplace(node, distance).second)
            for (auto [arc, end] = arcs.equal_range(node); arc != end; ++arc)
                open.push({distance + arc->second.first, arc->second.second});
    }
    return settled;
}
