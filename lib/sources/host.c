#include <sys/utsname.h>
#include <time.h>

#include "sources/sources.h"

void gp_read_host(gpuprobe_record *system)
{
    time_t now = time(NULL);
    struct utsname names;
    struct tm utc;

    if (uname(&names) == 0)
        gp_set_text(system, GP_KEY_HOST_NAME, names.nodename);
    if (gmtime_r(&now, &utc))
        gp_set_textf(system, GP_KEY_PROBE_TIME, "%04d-%02d-%02dT%02d:%02d:%02dZ",
                     utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min,
                     utc.tm_sec);
    gp_set_text(system, GP_KEY_PROBE_VERSION, GPUPROBE_VERSION);
}
