/* Prints what an empty region costs: habakkuk run -- habakkuk-region-cost */
#include <habakkuk.h>
#include <stdio.h>
#include <time.h>

enum { PAIRS = 20000000 };

int main(void)
{
    clock_t start = clock();
    for (int i = 0; i < PAIRS; i++) {
        HK_REGION_BEGIN("an empty region");
        HK_REGION_END("an empty region", 1);
    }
    printf("%.1f ns a pair\n", (double)(clock() - start) / CLOCKS_PER_SEC * 1e9 / PAIRS);
    return 0;
}
