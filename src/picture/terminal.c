#include "picture/terminal.h"

#include "picture/palette.h"
#include "picture/thin.h"

#include <string.h>

enum {
    BRAILLE = 0x2800,
    DOTS_ACROSS = 2,
    DOTS_DOWN = 4,
    PLAIN = -1, // the colour of the terminal's own text
    MIN_COLUMNS = 30,
    MAX_COLUMNS = 200,
    MIN_PANEL_ROWS = 3,
    MAX_PANEL_ROWS = 25,
};

typedef struct {
    gunichar letter; // or 0
    uint8_t dots;
    int colour; // an index of the palette, or PLAIN
} Cell;

typedef struct {
    const Figure *figure;
    Terminal terminal;
    GString *out;
    Scale x;
    int margin;  // columns left of the y axis
    int columns; // right of it
    int rows;    // of the panel in hand
    Cell *cells; // [rows * columns]
} Sheet;

static int letter_width(gunichar letter)
{
    return g_unichar_iszerowidth(letter) ? 0 : 1 + g_unichar_iswide(letter);
}

static int text_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        width += letter_width(g_utf8_get_char(text));
    }
    return width;
}

// Appends as much of `text` as fits in `room` columns, and returns how many it took.
static int append_cut(GString *out, const char *text, int room)
{
    bool cut = text_width(text) > room;
    int width = 0;
    for (; *text && width + letter_width(g_utf8_get_char(text)) + cut <= room;
         text = g_utf8_next_char(text)) {
        width += letter_width(g_utf8_get_char(text));
        g_string_append_unichar(out, g_utf8_get_char(text));
    }
    if (cut && room > 0) {
        g_string_append(out, "…");
        width++;
    }
    return width;
}

static void append_spaces(GString *out, int count)
{
    g_string_append_printf(out, "%*s", MAX(count, 0), "");
}

static void end_line(GString *out)
{
    while (out->len > 0 && out->str[out->len - 1] == ' ') {
        g_string_truncate(out, out->len - 1);
    }
    g_string_append_c(out, '\n');
}

// In the cube of 216 colours, which more terminals have than true colour.
static void set_colour(const Sheet *sheet, int index)
{
    static const int CUBE[PALETTE_SIZE] = {32, 166, 36, 175, 178, 74, 244};
    if (sheet->terminal.colour && index == PLAIN) {
        g_string_append(sheet->out, "\033[0m");
    } else if (sheet->terminal.colour) {
        g_string_append_printf(sheet->out, "\033[38;5;%dm", CUBE[index % PALETTE_SIZE]);
    }
}

static gunichar curve_letter(int index)
{
    return 'A' + index % 26;
}

static int column_of(const Sheet *sheet, double x)
{
    double dot = scale_share(&sheet->x, x) * (sheet->columns * DOTS_ACROSS - 1);
    return dot > -0.5 ? (int)fmin(dot + 0.5, 1e6) / DOTS_ACROSS : NONE;
}

static Cell *cell_at(const Sheet *sheet, Point point, uint8_t *dot)
{
    static const uint8_t BITS[DOTS_DOWN][DOTS_ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    // The ends of the y scale lie within the first and last rows, level with their ticks.
    int x = (int)lround(point.x);
    int y = (int)lround(point.y) + DOTS_DOWN / 2;
    if (x < 0 || x >= sheet->columns * DOTS_ACROSS || y < 0 || y >= sheet->rows * DOTS_DOWN) {
        return NULL;
    }
    *dot = BITS[y % DOTS_DOWN][x % DOTS_ACROSS];
    return &sheet->cells[y / DOTS_DOWN * sheet->columns + x / DOTS_ACROSS];
}

// Draws a line of dots, with a letter wherever it enters a column for which `letters` has one.
static void draw_line(const Sheet *sheet, Point from, Point to, int index, bool *letters)
{
    int steps = (int)ceil(fmax(fabs(to.x - from.x), fabs(to.y - from.y))) + 1;
    for (int i = 0; i <= steps; i++) {
        Point at = {from.x + (to.x - from.x) * i / steps, from.y + (to.y - from.y) * i / steps};
        uint8_t dot = 0;
        Cell *cell = cell_at(sheet, at, &dot);
        if (!cell) {
            continue;
        }
        cell->dots |= dot;
        cell->colour = index;
        bool *wanted = &letters[(cell - sheet->cells) % sheet->columns];
        if (*wanted) {
            cell->letter = curve_letter(index);
            *wanted = false;
        }
    }
}

static void draw_curve(const Sheet *sheet, const Panel *panel, int index, const Scale *y)
{
    bool letters[MAX_COLUMNS] = {false};
    int count = LENGTH(panel->series);
    for (int i = 0; i < 3 && !sheet->terminal.colour && count > 1 && count <= 26; i++) {
        letters[(int)(sheet->columns * (i + (index + 0.5) / count) / 3)] = true;
    }

    Lattice lattice = {&sheet->x, y, sheet->columns * DOTS_ACROSS - 1,
                       (sheet->rows - 1) * DOTS_DOWN, false};
    g_autoptr(GArray) placed = thin_and_place(panel_series(panel, index), lattice);
    const Point *points = ITEMS(placed, Point);
    for (int i = 1; i < LENGTH(placed); i++) {
        if (!isnan(points[i - 1].x) && !isnan(points[i].x)) {
            draw_line(sheet, points[i - 1], points[i], index, letters);
        }
    }
}

static void append_row(const Sheet *sheet, int row, const Scale *y)
{
    const char *label = "";
    for (int i = 0; i < y->count; i++) {
        if (y->ticks[i].label[0] &&
            lround((1 - scale_share(y, y->ticks[i].value)) * (sheet->rows - 1)) == row) {
            label = y->ticks[i].label;
        }
    }
    g_string_append_printf(sheet->out, "%*s %s", sheet->margin - 1, label, *label ? "┤" : "│");

    int colour = PLAIN;
    for (int column = 0; column < sheet->columns; column++) {
        Cell cell = sheet->cells[row * sheet->columns + column];
        if (cell.dots && cell.colour != colour) {
            set_colour(sheet, colour = cell.colour);
        }
        gunichar dots = cell.dots ? BRAILLE + cell.dots : ' ';
        g_string_append_unichar(sheet->out, cell.letter ? cell.letter : dots);
    }
    if (colour != PLAIN) {
        set_colour(sheet, PLAIN);
    }
    end_line(sheet->out);
}

// The line above a panel: its label and its legend.
static void append_heading(const Sheet *sheet, int index)
{
    enum { ROOM_FOR_MORE = 12 };
    const Panel *panel = figure_panel(sheet->figure, index);
    GString *out = sheet->out;
    int room = sheet->columns + 1;
    append_spaces(out, sheet->margin);
    room -= append_cut(out, panel->y.label, room);

    int count = figure_has_legend(sheet->figure, index) ? LENGTH(panel->series) : 0;
    for (int i = 0; i < count; i++) {
        const char *name = panel_series(panel, i)->name;
        int reserve = i + 1 < count ? ROOM_FOR_MORE : 0;
        if (5 + (i == 0 ? 1 : text_width(name)) + reserve > room) {
            g_autofree char *more = g_strdup_printf("   +%d more", count - i);
            append_cut(out, more, room);
            break;
        }
        g_string_append(out, "   ");
        set_colour(sheet, i);
        g_string_append_unichar(out,
                                sheet->terminal.colour || count == 1 ? 0x2501 : curve_letter(i));
        set_colour(sheet, PLAIN);
        g_string_append_c(out, ' ');
        room -= 5 + append_cut(out, name, room - 5 - reserve);
    }
    end_line(out);
}

static void append_panel(Sheet *sheet, int index, const Scale *y, int rows)
{
    const Panel *panel = figure_panel(sheet->figure, index);
    // Evenly spaced ticks each fall on the middle of a row.
    int intervals = y->count - 1;
    bool even = !y->log && !sheet->figure->equal && intervals > 0 && intervals < rows;
    sheet->rows = even ? (rows - 1) / intervals * intervals + 1 : rows;
    sheet->cells = g_new0(Cell, (size_t)sheet->rows * sheet->columns);
    for (int i = 0; i < LENGTH(panel->series); i++) {
        draw_curve(sheet, panel, i, y);
    }
    append_heading(sheet, index);
    for (int row = 0; row < sheet->rows; row++) {
        append_row(sheet, row, y);
    }
    g_free(sheet->cells);
}

static void append_x_axis(const Sheet *sheet)
{
    const char *signs[MAX_COLUMNS] = {NULL};
    g_autoptr(GString) labels = g_string_new(NULL);
    for (int i = 0; i < sheet->x.count; i++) {
        const Tick *tick = &sheet->x.ticks[i];
        int column = CLAMP(column_of(sheet, tick->value), 0, sheet->columns - 1);
        int length = (int)strlen(tick->label);
        int start = sheet->margin + 1 + MIN(column - length / 2, sheet->columns - length);
        if (length > 0 && start > (int)labels->len) {
            signs[column] = "┬";
            g_string_append_printf(labels, "%*s", start + length - (int)labels->len, tick->label);
        }
    }
    for (int i = 0; i < LENGTH(sheet->figure->marks); i++) {
        int column = column_of(sheet, ITEMS(sheet->figure->marks, double)[i]);
        if (column != NONE && column < sheet->columns) {
            signs[column] = "▴";
        }
    }

    append_spaces(sheet->out, sheet->margin);
    g_string_append(sheet->out, "└");
    for (int column = 0; column < sheet->columns; column++) {
        g_string_append(sheet->out, signs[column] ? signs[column] : "─");
    }
    g_string_append_printf(sheet->out, "\n%s\n", labels->str);
}

// A line in which each mode is named where it begins.
static void append_bands(const Sheet *sheet)
{
    const GArray *bands = sheet->figure->bands;
    append_spaces(sheet->out, sheet->margin + 1);
    int column = 0;
    for (int i = 0; i < LENGTH(bands); i++) {
        Band band = ITEMS(bands, Band)[i];
        int end = MIN(column_of(sheet, band.span.high) + (i + 1 == LENGTH(bands)), sheet->columns);
        if (end <= column) {
            continue;
        }
        set_colour(sheet, band.mode + 1);
        g_string_append(sheet->out, "├");
        const char *name = g_ptr_array_index(sheet->figure->modes, band.mode);
        for (column += 1 + append_cut(sheet->out, name, end - column - 1); column < end; column++) {
            g_string_append(sheet->out, "╌");
        }
        set_colour(sheet, PLAIN);
    }
    end_line(sheet->out);
}

static void append_centred(const Sheet *sheet, const char *text)
{
    append_spaces(sheet->out, sheet->margin + 1 + MAX(0, sheet->columns - text_width(text)) / 2);
    append_cut(sheet->out, text, sheet->columns);
    end_line(sheet->out);
}

static int widest_label(const Scale *scale)
{
    int width = 0;
    for (int i = 0; i < scale->count; i++) {
        width = MAX(width, (int)strlen(scale->ticks[i].label));
    }
    return width;
}

// Fits the scales of all panels, and what room their labels leave for the curves.
static void fit_scales(Sheet *sheet, Scale *ys, int rows)
{
    const Figure *figure = sheet->figure;
    for (int i = 0; i < LENGTH(figure->panels); i++) {
        const Panel *panel = figure_panel(figure, i);
        ys[i] = scale_fit(figure_y_range(figure, panel), &panel->y, ENDS_ROUND, (rows + 1) / 3);
        sheet->margin = MAX(sheet->margin, widest_label(&ys[i]) + 2);
    }
    sheet->margin += figure->equal ? 2 : 0; // for labels that grow below
    int width = CLAMP(sheet->terminal.columns, MIN_COLUMNS, MAX_COLUMNS);
    sheet->columns = MAX(width - sheet->margin - 2, 4);
    sheet->x = scale_fit(figure_x_range(figure), &figure->x,
                         figure->timed ? ENDS_TIGHT : ENDS_ROUND, sheet->columns / 7);
    if (figure->equal) {
        scales_equalise(&sheet->x, &ys[0], sheet->columns * DOTS_ACROSS - 1, (rows - 1) * DOTS_DOWN,
                        3 * DOTS_DOWN);
    }
}

void terminal_draw(const Figure *figure, Terminal terminal, GString *out)
{
    enum { AXIS_ROWS = 3, PROMPT_ROWS = 2 };
    int panels = LENGTH(figure->panels);
    bool titled = figure->title[0] != '\0';
    bool banded = LENGTH(figure->bands) > 0;
    int rows = (terminal.rows - AXIS_ROWS - PROMPT_ROWS - titled - banded) / MAX(panels, 1) - 1;
    rows = CLAMP(rows, MIN_PANEL_ROWS, MAX_PANEL_ROWS);

    Sheet sheet = {.figure = figure, .terminal = terminal, .out = out};
    g_autofree Scale *ys = g_new0(Scale, panels + 1);
    fit_scales(&sheet, ys, rows);
    if (titled) {
        append_centred(&sheet, figure->title);
    }
    for (int i = 0; i < panels; i++) {
        append_panel(&sheet, i, &ys[i], rows);
    }
    if (banded) {
        append_bands(&sheet);
    }
    append_x_axis(&sheet);
    g_autofree char *label =
        g_strconcat(figure->x.label, LENGTH(figure->marks) > 0 ? "   ▴ event" : "", NULL);
    append_centred(&sheet, label);
}
