/* Every kind of source and destination, for reading a configuration with. */
#pragma once

#include "agent/destination/destination.h"
#include "agent/source/source.h"

static const struct config_drivers drivers = {source_drivers, destination_drivers};
