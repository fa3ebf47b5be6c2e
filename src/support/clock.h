/* Clocks, in seconds from an arbitrary start. */
#pragma once

/* Processor time of the calling thread: what `seconds` reports, so that load does not skew it. */
double clock_thread_seconds(void);
double clock_wall_seconds(void);
