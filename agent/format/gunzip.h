/* A filter over a stream of bytes. It unpacks one that starts as gzip does, and passes any other
 * through. Every byte must belong to a whole member, or to zeros that pad the end. */
#pragma once

#include "agent/format/input.h"

/* Closes with the arena. */
struct gunzip *gunzip_open(struct arena *, input_fn *, void *context);

input_fn gunzip_read; /* its context is a `struct gunzip` */
