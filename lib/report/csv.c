/* Snapshots as CSV, in base units. */
#include "model/benchmarks.h"
#include "report/escape.h"
#include "report/report.h"

static void put_field(FILE *out, const gpuprobe_record *record, enum gp_key key)
{
    gp_put_csv_value(out, record, key);
    fputc(',', out);
}

/* Every row says where it is from, so that the files of many machines can be joined. */
static void put_origin(FILE *out, const gpuprobe_record *record)
{
    put_field(out, record, GP_KEY_HOST_NAME);
    put_field(out, record, gp_known(record, GP_KEY_INDEX) ? GP_KEY_INDEX : GP_KEY_PCI_ADDRESS);
}

static void put_record(FILE *out, const gpuprobe_record *record)
{
    gp_each_key(key) {
        if (record->values[key].state == GP_UNSET)
            continue;
        put_origin(out, record);
        fprintf(out, "%s,", gp_keys[key].name);
        put_field(out, record, key);
        fprintf(out, "%s,", gp_unit_symbol(gp_keys[key].unit));
        gp_put_csv_text(out, gp_known(record, key) ? "" : gp_reason(record, key));
        fputc('\n', out);
    }
}

void gp_report_csv(FILE *out, const gpuprobe_snapshot *snapshot)
{
    fputs("host,device,key,value,unit,reason\n", out);
    put_record(out, &snapshot->system);
    for (size_t i = 0; i < snapshot->count; i++)
        put_record(out, snapshot->devices[i]);
}

static void begin_result(FILE *out, const gpuprobe_record *device, enum gp_bench_id id)
{
    put_origin(out, device);
    put_field(out, device, GP_KEY_NAME);
    fprintf(out, "%s,", gpuprobe_bench_name(id));
}

static void put_result(FILE *out, const gpuprobe_record *device, enum gp_bench_id id)
{
    static const char *const details[] = {"spread", "of_peak", "above_peak", "clock", "kernel"};
    const enum gp_key figure = gp_bench_figure(id);

    begin_result(out, device, id);
    put_field(out, device, gp_bench_key(id, "status"));
    put_field(out, device, gp_bench_key(id, "size"));
    put_field(out, device, gp_bench_key(id, "shape"));
    fputc(',', out);
    put_field(out, device, figure);
    fprintf(out, "%s,", gp_unit_symbol(gp_keys[figure].unit));
    for (size_t i = 0; i < GP_COUNT(details); i++)
        put_field(out, device, gp_bench_key(id, details[i]));
    gp_put_csv_text(out, gp_known(device, figure) ? gp_string(device, gp_bench_key(id, "note"), "")
                                                  : gp_reason(device, figure));
    fputc('\n', out);
}

/* A series holds only figures that were verified, and none of their details. */
static void put_point(FILE *out, const gpuprobe_record *device, enum gp_bench_id id,
                      const double point[2], bool is_pair)
{
    begin_result(out, device, id);
    fputs("ok,", out);
    if (is_pair) {
        put_field(out, device, gp_bench_key(id, "size"));
        fprintf(out, ",%.0f,", point[0]);
    } else if (gp_bench_key(id, "shape") != GP_KEY_COUNT) {
        fprintf(out, "%.0f,%.0fx%.0fx%.0f,,", point[0], point[0], point[0], point[0]);
    } else {
        fprintf(out, "%.0f,,,", point[0]);
    }
    fprintf(out, point[1] >= 1e6 ? "%.0f" : "%.9g", point[1]);
    fprintf(out, ",%s,,,,,,\n", gp_unit_symbol(gp_keys[gp_bench_figure(id)].unit));
}

static void put_benchmark(FILE *out, const gpuprobe_record *device, enum gp_bench_id id)
{
    const enum gp_key pairs = gp_bench_key(id, "pairs");
    const enum gp_key series = pairs != GP_KEY_COUNT ? pairs : gp_bench_key(id, "sweep");
    const bool has_series = series != GP_KEY_COUNT && gp_known(device, series);
    const bool has_figure = gp_known(device, gp_bench_figure(id));

    for (size_t i = 0; has_series && i < gp_value(device, series)->count; i++)
        put_point(out, device, id, gp_value(device, series)->points + 2 * i, series == pairs);
    if (has_figure ? !has_series : gp_known(device, gp_bench_key(id, "status")))
        put_result(out, device, id);
}

void gp_report_results_csv(FILE *out, const gpuprobe_snapshot *snapshot)
{
    fputs("host,device,name,benchmark,status,size,shape,peer,value,unit,spread,of_peak,above_peak,"
          "clock,kernel,note\n",
          out);
    for (size_t i = 0; i < snapshot->count; i++) {
        for (enum gp_bench_id id = 0; id < GP_BENCH_COUNT; id++)
            put_benchmark(out, snapshot->devices[i], id);
    }
}
