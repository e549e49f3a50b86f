/* One progress bar with the time left, on standard error if that is a terminal. Quick work never shows it. */
#ifndef COMMON_PROGRESS_H
#define COMMON_PROGRESS_H

/* Starts the clock for `total` units of work. The label must outlive the bar. */
void progress_begin(const char *label, double total);

/* Cheap enough to call at every step: it draws ten times a second at most. */
void progress_update(double done);

/* Takes the bar off the screen until the next update. Call it when the work ends, and before printing. */
void progress_erase(void);

#endif
