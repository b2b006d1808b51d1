#include "cluster.h"

const struct cluster *cluster;
