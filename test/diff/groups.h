/* The files of this folder make one program. Each of these returns the number of failures. */
#ifndef RANKPROF_TEST_DIFF_GROUPS_H
#define RANKPROF_TEST_DIFF_GROUPS_H

int run_alignment_tests(void);
int run_noise_tests(void);

#endif
