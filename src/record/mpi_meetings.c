#include "record/recording.h"
