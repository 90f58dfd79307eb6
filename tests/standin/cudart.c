/* A stand-in for cudart 12.4. */
#include "standin.h"

STANDIN_API(cudaRuntimeGetVersion, (int *version))
{
    *version = 12040;
    return 0;
}
