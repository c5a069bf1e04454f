// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "measure/inspect/tables.h"
#include "side/pagemap.h"
#include "util/words.h"

static struct value bytes_unless(const struct tally *tally, unsigned int doubts, u64 bytes)
{
	return v_if(tally_knows(tally, doubts), v_int(bytes));
}

#define TALLY_COLUMNS                                                               \
	"resident_bytes", "huge_bytes", "mthp_bytes", "shared_bytes", "zero_bytes", \
		"swapped_bytes", "mean_contiguous_bytes", "max_contiguous_bytes"

/* Fills in the TALLY_COLUMNS, and returns the place after them. */
static struct value *put_tally(struct value *to, const struct tally *tally)
{
	*to++ = bytes_unless(tally, DOUBT_RESIDENT, tally->resident_bytes);
	*to++ = bytes_unless(tally, DOUBT_HUGE, tally->huge_bytes);
	*to++ = bytes_unless(tally, DOUBT_HUGE | DOUBT_FRAMES, tally->mthp_bytes);
	*to++ = bytes_unless(tally, DOUBT_RESIDENT, tally->shared_bytes);
	*to++ = bytes_unless(tally, DOUBT_RESIDENT, tally->zero_bytes);
	*to++ = v_int(tally->swapped_bytes);
	*to++ = tally->stretches ? v_int(tally->resident_bytes / tally->stretches) : v_null();
	*to++ = v_if(tally->stretches, v_int(tally->longest_stretch));
	return to;
}

static u64 hugetlb_bytes(const struct tally *tally)
{
	u64 bytes = 0;

	for (size_t i = 0; i < SIZE_CLASSES; i++)
		bytes += tally->hugetlb_by_size[i];
	return bytes;
}

void write_summary(struct result *result, const struct summary *summary)
{
	static const char *const columns[] = {
		"source",      "pid",		"name",	   "mappings", "mapped_bytes",
		TALLY_COLUMNS, "hugetlb_bytes", "partial", "agree",    NULL,
	};
	struct value values[ARRAY_SIZE(columns)], *to = values;

	*to++ = v_text(summary->source);
	*to++ = v_if(summary->pid, v_int(summary->pid));
	*to++ = v_text(summary->name);
	*to++ = v_if(summary->pid, v_int(summary->mappings));
	*to++ = v_int(summary->mapped_bytes);
	to = put_tally(to, &summary->tally);
	*to++ = v_int(hugetlb_bytes(&summary->tally));
	*to++ = v_bool(summary->partial);
	*to++ = summary->agree;
	table_append(result_table(result, "summary", columns), values, to - values);
}

static void add_size(struct table *table, const char *backing, u64 page_size, u64 bytes)
{
	if (bytes)
		table_add(table, v_text(backing), v_if(page_size > 1, v_int(page_size)),
			  v_int(bytes));
}

static void write_sizes(struct result *result, const struct tally *tally, u64 page_size)
{
	static const char *const columns[] = { "backing", "page_size", "bytes", NULL };
	struct table *table = result_table(result, "sizes", columns);

	if (!tally_knows(tally, DOUBT_RESIDENT | DOUBT_HUGE))
		return;
	add_size(table, "base", page_size,
		 tally->resident_bytes -
			 min(tally->resident_bytes, tally->huge_bytes + tally->mthp_bytes));
	for (size_t i = 0; i < SIZE_CLASSES; i++)
		add_size(table, "mthp", BIT_ULL(i), tally->mthp_by_size[i]);
	add_size(table, "thp", pmd_entry_size(), tally->huge_bytes - hugetlb_bytes(tally));
	for (size_t i = 0; i < SIZE_CLASSES; i++)
		add_size(table, "hugetlb", BIT_ULL(i), tally->hugetlb_by_size[i]);
}

static void write_nodes(struct result *result, const struct tally *tally, const struct nodes *nodes)
{
	static const char *const columns[] = { "node", "resident_bytes", "huge_bytes", NULL };
	struct table *table = result_table(result, "nodes", columns);
	u64 placed = 0, huge_placed = 0;

	if (!tally_knows(tally, DOUBT_RESIDENT))
		return;
	for (size_t i = 0; i < nodes->count; i++) {
		table_add(table, v_int(nodes->spans[i].id), v_int(tally->node_bytes[i]),
			  bytes_unless(tally, DOUBT_HUGE_NODES, tally->node_huge_bytes[i]));
		placed += tally->node_bytes[i];
		huge_placed += tally->node_huge_bytes[i];
	}
	if (placed < tally->resident_bytes)
		table_add(table, v_null(), v_int(tally->resident_bytes - placed),
			  bytes_unless(tally, DOUBT_HUGE_NODES,
				       tally->huge_bytes - min(huge_placed, tally->huge_bytes)));
}

/* Never rounds a part to all or to nothing. */
static unsigned int percent(u64 part, u64 whole)
{
	if (!part || part >= whole)
		return part ? 100 : 0;
	return min(max(100.0 * part / whole + 0.5, 1.0), 99.0);
}

static void state_huge(struct result *result, const struct summary *summary)
{
	const struct tally *tally = &summary->tally;
	char *text __autofree = summary->pid ?
					xasprintf("Process %d (%s)", summary->pid, summary->name) :
					xstrdup(summary->name);

	if (!tally_knows(tally, DOUBT_RESIDENT))
		words_append(&text, " ", "has %s present, zero pages included",
			     words_size(tally->resident_bytes + tally->undecided_bytes).text);
	else
		words_append(&text, " ", "has %s %s of %s%s",
			     words_size(tally->resident_bytes).text,
			     summary->pid ? "resident" : "cached",
			     words_size(summary->mapped_bytes).text, summary->pid ? " mapped" : "");
	if (tally_knows(tally, DOUBT_HUGE) && tally->huge_bytes)
		words_append(&text, "; ", "%s (%u%%) is in huge pages",
			     words_size(tally->huge_bytes).text,
			     percent(tally->huge_bytes, tally->resident_bytes));
	else if (tally_knows(tally, DOUBT_HUGE) && tally->resident_bytes)
		words_append(&text, "; ", "none of it is in huge pages");
	result_finding(result, "%s%s.", summary->partial ? "Partial result: " : "", text);
}

static void state_nodes(struct result *result, const struct tally *tally, const struct nodes *nodes)
{
	char *text __autofree = NULL;

	if (!tally_knows(tally, DOUBT_RESIDENT))
		return;
	for (size_t i = 0; i < nodes->count; i++)
		if (tally->node_bytes[i])
			words_append(&text, ", ", "%u%% %son node %d",
				     percent(tally->node_bytes[i], tally->resident_bytes),
				     text ? "" : "is ", nodes->spans[i].id);
	if (text)
		result_finding(result, "%s.", text);
}

void write_totals(struct result *result, const struct summary *summary,
		  const struct run_source *source)
{
	write_sizes(result, &summary->tally, source->page_size);
	write_nodes(result, &summary->tally, &source->nodes);
	state_huge(result, summary);
	state_nodes(result, &summary->tally, &source->nodes);
	if (!tally_knows(&summary->tally, DOUBT_HUGE))
		result_note(
			result,
			"no huge bytes: before Linux 6.7, /proc counts them only for whole mappings; widen the range, or load the module");
}

static const char *const mapping_columns[] = {
	"start",	  "end",	"bytes",  "permissions", "name", TALLY_COLUMNS,
	"huge_page_size", "mthp_sizes", "reason",
};

struct table *mappings_table(struct result *result, const struct nodes *nodes)
{
	const char *columns[ARRAY_SIZE(mapping_columns) + NODES_MAX + 1] = {};
	char names[NODES_MAX][24];

	memcpy(columns, mapping_columns, sizeof(mapping_columns));
	for (size_t i = 0; i < nodes->count; i++) {
		snprintf(names[i], sizeof(names[i]), "node%d_bytes", nodes->spans[i].id);
		columns[ARRAY_SIZE(mapping_columns) + i] = names[i];
	}
	return result_table(result, "mappings", columns);
}

static char *mthp_sizes(const struct tally *tally)
{
	char *text = NULL;

	for (size_t i = 1; i < SIZE_CLASSES; i++)
		if (tally->mthp_by_size[i])
			words_append(&text, ",", "%llu:%lu", BIT_ULL(i), tally->mthp_by_size[i]);
	return text;
}

int write_mapping(struct table *table, const struct mapping_row *row, const struct nodes *nodes)
{
	struct value values[ARRAY_SIZE(mapping_columns) + NODES_MAX], *to = values;
	const struct tally *tally = &row->tally;
	char *sizes __autofree = mthp_sizes(tally);

	*to++ = v_hex(row->start);
	*to++ = v_hex(row->end);
	*to++ = v_int(row->end - row->start);
	*to++ = v_text(row->permissions);
	*to++ = v_text(row->name);
	to = put_tally(to, tally);
	*to++ = v_if(tally->huge_bytes, v_int(row->huge_page_size));
	*to++ = v_if(tally_knows(tally, DOUBT_HUGE | DOUBT_FRAMES), v_names(sizes ?: ""));
	*to++ = v_text(reason_words[row->reason].name);
	for (size_t i = 0; i < nodes->count; i++)
		*to++ = bytes_unless(tally, DOUBT_NODES, tally->node_bytes[i]);
	return table_append(table, values, to - values);
}
