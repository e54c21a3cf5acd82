/* Times and sizes as people read them. */
#ifndef RANKPROF_BASE_AMOUNT_H
#define RANKPROF_BASE_AMOUNT_H

#define AMOUNT_SIZE 32

/* "850 ns", "1.2 ms", "31 s". */
void duration_format(double seconds, char text[AMOUNT_SIZE]);

/* "64 B", "812 KiB", "1.5 GiB". */
void bytes_format(double bytes, char text[AMOUNT_SIZE]);

#endif
