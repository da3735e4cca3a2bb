#include "observe/finding.h"

#include "base/hash.h"

const struct rule_entry rule_table[RULE_COUNT] = {
#define CHECK_RULE(constant, name, sequel) {name, sequel},
#include "observe/rules.def"
#undef CHECK_RULE
};

uint64_t finding_hash(const struct finding *finding, enum rule rule, site_hasher *hash_site,
                      void *context)
{
    uint64_t sum = hash_add_word(hash_add_word(0, rule), finding->is_unsafe),
             hashes[FINDING_ACTORS];
    for (int i = 0; i < finding->actor_count; i++) {
        hashes[i] = hash_site(context, &finding->actors[i].site);
        int first = 0;
        while (hashes[first] != hashes[i])
            first++;
        sum += first == i ? hashes[i] : 0;
    }
    return sum;
}
