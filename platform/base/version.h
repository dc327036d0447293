#pragma once

#define SIPHON_VERSION "0.1.0"

/* The static build defines it. */
#ifndef SIPHON_LIBRARIES
#define SIPHON_LIBRARIES "  those of this machine, linked dynamically\n"
#endif
