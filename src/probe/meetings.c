#include "probe/call.h"
