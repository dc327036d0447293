/* How a stream's child tells the service that a resource has changes to read. The bells are in
 * memory that they share. Two names may have one bell, which costs only a needless read. */
#pragma once

#include <stdbool.h>

/* In the service, before it has children. */
void bell_hang(void);

/* In a child. It wakes the service. */
void bell_ring(const char *resource);

bool bell_rings(const char *resource);
void bell_silence(const char *resource);
