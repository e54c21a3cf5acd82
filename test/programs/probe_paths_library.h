/* Each writes `size` bytes to `paths_fd`. */
#include <stddef.h>

extern int paths_fd;

void put(size_t size);
void put_deep(size_t size, int depth);
void put_below_array(size_t size, size_t array_size);
void put_in_handler(size_t size, int flags);
void put_by_register(size_t size);
void put_past_bad_cfi(size_t size); /* three times */
void put_in_team(size_t size);      /* from each of four OpenMP threads */
