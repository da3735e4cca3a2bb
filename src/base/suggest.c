#include "base/suggest.h"

#include "base/compiler.h"

#include <ctype.h>
#include <string.h>

enum { COMPARED_LETTERS = 64 };

static int edit_distance(const char *a, const char *b)
{
    int a_length = (int)strnlen(a, COMPARED_LETTERS), b_length = (int)strnlen(b, COMPARED_LETTERS);
    int row[COMPARED_LETTERS + 1];
    for (int j = 0; j <= b_length; j++)
        row[j] = j;
    for (int i = 1; i <= a_length; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= b_length; j++) {
            bool differs = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            int best = (int)min64(diagonal + differs, min64(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    int distance = edit_distance(suggestion->typed, candidate);
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}
