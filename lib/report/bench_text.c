/* Benchmark results as a table for people, with a bar for the share of peak. */
#include "report/report.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "model/benchmarks.h"

#define BAR_WIDTH 20
#define NAME_WIDTH 22
#define FIGURE_WIDTH 14

struct table {
    FILE *out;
    uint32_t flags;
    const gpuprobe_record *device;
    enum gp_bench_id id;
};

static void begin_style(const struct table *table, const char *code)
{
    fputs(GP_COLOR(table->flags, code), table->out);
}

static void end_style(const struct table *table)
{
    begin_style(table, GP_PLAIN);
}

static enum gp_key key_of(const struct table *table, const char *field)
{
    return gp_bench_key(table->id, field);
}

static bool has(const struct table *table, const char *field)
{
    return key_of(table, field) != GP_KEY_COUNT && gp_known(table->device, key_of(table, field));
}

static double number(const struct table *table, const char *field)
{
    return gp_number(table->device, key_of(table, field), 0);
}

static void put_figure(const struct table *table, double value, int width)
{
    char text[GP_QUANTITY_SIZE];

    fprintf(table->out, "%*s", width,
            gp_quantity_format(text, value, gp_keys[gp_bench_figure(table->id)].unit));
}

static void put_bar(const struct table *table, double share, const char *style)
{
    const int filled = (int)lround(fmin(fmax(share, 0), 1) * BAR_WIDTH);

    begin_style(table, style);
    for (int i = 0; i < BAR_WIDTH; i++) {
        if (i == filled)
            end_style(table);
        fputc(i < filled ? '#' : '.', table->out);
    }
    end_style(table);
}

static void put_remark(const struct table *table, const char *style, const char *text)
{
    fputs("      ", table->out);
    begin_style(table, style);
    gp_put_printable(table->out, text);
    end_style(table);
    fputc('\n', table->out);
}

/* A line for each point, with a bar against the largest. */
static void put_series(const struct table *table, const char *field)
{
    const struct gp_value *series = gp_value(table->device, key_of(table, field));
    double largest = 0;

    for (size_t i = 0; i < series->count; i++)
        largest = fmax(largest, series->points[2 * i + 1]);
    for (size_t i = 0; i < series->count; i++) {
        const double x = series->points[2 * i], y = series->points[2 * i + 1];
        char label[GP_QUANTITY_SIZE];

        if (strcmp(field, "pairs") == 0)
            gp_format(label, sizeof label, "to device %.0f", x);
        else if (key_of(table, "shape") != GP_KEY_COUNT)
            gp_format(label, sizeof label, "%.0f^3", x);
        else
            gp_quantity_format(label, x, GP_UNIT_BYTES);
        fprintf(table->out, "  %*s ", NAME_WIDTH, label);
        put_figure(table, y, FIGURE_WIDTH);
        fputs("          ", table->out);
        put_bar(table, largest > 0 ? y / largest : 0, GP_BOLD);
        fputc('\n', table->out);
    }
}

static void put_details(const struct table *table)
{
    if (gp_bool(table->device, key_of(table, "above_peak"), false))
        put_remark(table, GP_YELLOW,
                   "above the physical limit: do not take this figure at face value");
    if (has(table, "note"))
        put_remark(table, GP_DIM, gp_string(table->device, key_of(table, "note"), ""));
    if (has(table, "first") && has(table, "last")) {
        fputs("      first ", table->out);
        put_figure(table, number(table, "first"), 0);
        fputs(", last ", table->out);
        put_figure(table, number(table, "last"), 0);
        fprintf(table->out, ", right in %.0f of %.0f checks\n", number(table, "checks"),
                number(table, "checks"));
    }
}

static void put_measured(const struct table *table)
{
    FILE *out = table->out;
    char clock[GP_QUANTITY_SIZE] = "";

    put_figure(table, gp_number(table->device, gp_bench_figure(table->id), 0), FIGURE_WIDTH);
    fprintf(out, " %6.1f%%  ", 100 * number(table, "spread"));
    if (has(table, "of_peak")) {
        put_bar(table, number(table, "of_peak"),
                gp_bool(table->device, key_of(table, "above_peak"), false) ? GP_YELLOW : GP_GREEN);
        fprintf(out, " %3.0f%%", 100 * number(table, "of_peak"));
    } else {
        fprintf(out, "%*s", BAR_WIDTH + 5, "");
    }
    if (has(table, "clock"))
        gp_quantity_format(clock, number(table, "clock"), GP_UNIT_HERTZ);
    fprintf(out, " %9s  ", clock);
    gp_put_printable(out, gp_string(table->device, key_of(table, "kernel"), ""));
    if (has(table, "shape")) {
        fputs(", ", out);
        gp_put_printable(out, gp_string(table->device, key_of(table, "shape"), ""));
    }
    fputc('\n', out);
    put_details(table);
}

static void put_unmeasured(const struct table *table)
{
    const char *status = gp_string(table->device, key_of(table, "status"), "");
    const bool wrong = strcmp(status, "wrong") == 0, failed = wrong || strcmp(status, "error") == 0;

    begin_style(table, failed ? GP_BOLD GP_RED : GP_DIM);
    gp_put_printable(table->out, wrong ? "WRONG RESULT" : status);
    end_style(table);
    fputs(": ", table->out);
    gp_put_printable(table->out, gp_reason(table->device, gp_bench_figure(table->id)));
    fputc('\n', table->out);
}

static void put_device(struct table *table)
{
    bool any = false;

    begin_style(table, GP_BOLD);
    gp_put_device_label(table->out, table->device);
    end_style(table);
    fputc('\n', table->out);
    gp_each_bench(id)
    {
        const bool measured = gp_known(table->device, gp_bench_figure(id));

        table->id = id;
        if (!measured && !has(table, "status"))
            continue;
        if (!any)
            fprintf(table->out, "  %-*s %*s %7s  %-*s %9s  %s\n", NAME_WIDTH, "benchmark",
                    FIGURE_WIDTH, "result", "spread", BAR_WIDTH + 5, "share of peak", "SM clock",
                    "kernel");
        any = true;
        fprintf(table->out, "  %-*s ", NAME_WIDTH, gpuprobe_bench_name(id));
        if (measured)
            put_measured(table);
        else
            put_unmeasured(table);
        if (has(table, "sweep"))
            put_series(table, "sweep");
        if (has(table, "pairs"))
            put_series(table, "pairs");
    }
    if (!any)
        fputs("  nothing was measured\n", table->out);
}

void gp_report_results(FILE *out, const gpuprobe_snapshot *snapshot, uint32_t flags)
{
    struct table table = {.out = out, .flags = flags};

    if (snapshot->count == 0) {
        fputs("No devices: ", out);
        gp_put_printable(out, gp_snapshot_why_empty(snapshot));
        fputc('\n', out);
    }
    for (size_t i = 0; i < snapshot->count; i++) {
        fputs(i ? "\n" : "", out);
        table.device = snapshot->devices[i];
        put_device(&table);
    }
}
