//! Every command, with its usage and its help.

use hbulk_engine::Compaction;

use super::{Command, general, namespaces, reads, regions, tables, writes};

/// The groups have HBase's names.
pub const GROUPS: [(&str, &[Command]); 5] =
    [("namespace", NAMESPACES), ("ddl", TABLES), ("dml", ROWS), ("tools", REGIONS), ("general", GENERAL)];

const NAMESPACES: &[Command] = &[
    Command {
        name: "create_namespace",
        usage: "'namespace' [, {'property' => 'value'}]",
        help: "Create a namespace\n\
               Two properties are quotas: hbase.namespace.quota.maxtables and hbase.namespace.quota.maxregions.\n  \
               create_namespace 'ns', {'hbase.namespace.quota.maxtables' => 5}",
        run: namespaces::create,
    },
    Command {
        name: "alter_namespace",
        usage: "'namespace', {METHOD => 'set', 'property' => 'value'}",
        help: "Set or remove a namespace's properties\n  \
               alter_namespace 'ns', {METHOD => 'unset', NAME => 'property'}",
        run: namespaces::alter,
    },
    Command {
        name: "describe_namespace",
        usage: "'namespace'",
        help: "Show a namespace's properties",
        run: namespaces::describe,
    },
    Command { name: "list_namespace", usage: "['regex']", help: "List the namespaces", run: namespaces::list },
    Command {
        name: "list_namespace_tables",
        usage: "'namespace'",
        help: "List a namespace's tables",
        run: namespaces::list_tables,
    },
    Command {
        name: "drop_namespace",
        usage: "'namespace'",
        help: "Drop a namespace that has no tables",
        run: namespaces::drop,
    },
];

const TABLES: &[Command] = &[
    Command {
        name: "create",
        usage: "'table', 'family' or {NAME => 'family', ...}, ... [, {table attributes}]",
        help: "Create a table\n  \
               create 'ns:t', 'f', {NAME => 'g', VERSIONS => 3, TTL => 7*24*3600, COMPRESSION => 'SNAPPY'}\n  \
               create 't', 'f', SPLITS => ['g', 'p'], MAX_FILESIZE => '1GB'\n  \
               create 't', 'f', SPLITS_FILE => 'splits.txt'\n  \
               create 't', 'f', {NUMREGIONS => 16, SPLITALGO => 'HexStringSplit'}",
        run: tables::create,
    },
    Command {
        name: "alter",
        usage: "'table', {NAME => 'family', ...} or {table attributes}, ...",
        help: "Add, change or delete families, and change a table's attributes\n\
               Attributes that are not named stay as they are.\n  \
               alter 't', NAME => 'f', VERSIONS => 5\n  \
               alter 't', 'delete' => 'f'\n  \
               alter 't', READONLY => true\n  \
               alter 't', METHOD => 'table_att_unset', NAME => 'READONLY'",
        run: tables::alter,
    },
    Command {
        name: "describe",
        usage: "'table'",
        help: "Show the attributes of a table and its families",
        run: tables::describe,
    },
    Command { name: "desc", usage: "'table'", help: "The same as describe", run: tables::describe },
    Command {
        name: "list",
        usage: "['regex']",
        help: "List the tables\n  \
               list 'ns:.*'",
        run: tables::list,
    },
    Command { name: "exists", usage: "'table'", help: "Say whether a table exists", run: tables::exists },
    Command {
        name: "enable",
        usage: "'table'",
        help: "Let a table take reads, writes and loads again",
        run: |session, arguments| tables::set_enabled(session, arguments, true),
    },
    Command {
        name: "disable",
        usage: "'table'",
        help: "Flush a table, and refuse its reads, writes and loads",
        run: |session, arguments| tables::set_enabled(session, arguments, false),
    },
    Command {
        name: "is_enabled",
        usage: "'table'",
        help: "Say whether a table is enabled",
        run: |session, arguments| tables::is_enabled(session, arguments, true),
    },
    Command {
        name: "is_disabled",
        usage: "'table'",
        help: "Say whether a table is disabled",
        run: |session, arguments| tables::is_enabled(session, arguments, false),
    },
    Command { name: "drop", usage: "'table'", help: "Drop a table that is disabled", run: tables::drop },
    Command {
        name: "truncate",
        usage: "'table'",
        help: "Remove all rows of a table, and leave it one region",
        run: |session, arguments| tables::truncate(session, arguments, false),
    },
    Command {
        name: "truncate_preserve",
        usage: "'table'",
        help: "Remove all rows of a table, and keep its regions",
        run: |session, arguments| tables::truncate(session, arguments, true),
    },
];

const ROWS: &[Command] = &[
    Command {
        name: "put",
        usage: "'table', 'row', 'family:qualifier', 'value' [, timestamp]",
        help: "Write a cell\n\
               A number is stored as its digits.",
        run: writes::put,
    },
    Command {
        name: "get",
        usage: "'table', 'row' [, 'column', ...] [, {options}]",
        help: "Show a row\n  \
               get 't', 'r', 'f:name', 'f:visits:toLong'\n  \
               get 't', 'r', {COLUMN => 'f', VERSIONS => 3, TIMERANGE => [100, 200]}",
        run: reads::get,
    },
    Command {
        name: "scan",
        usage: "'table' [, {options}]",
        help: "Show rows in key order\n  \
               scan 't', {STARTROW => 'a', STOPROW => 'n', COLUMNS => ['f:name', 'g'], LIMIT => 10}\n  \
               scan 't', {ROWPREFIXFILTER => '2024', REVERSED => true, FORMATTER => 'toString'}\n  \
               scan 't', {RAW => true, VERSIONS => 10}",
        run: reads::scan,
    },
    Command { name: "count", usage: "'table' [, {options}]", help: "Count rows", run: reads::count },
    Command {
        name: "delete",
        usage: "'table', 'row', 'column' [, timestamp]",
        help: "Delete one version of a cell: the newest, or the one with the timestamp\n\
               With a bare family, it deletes the version with the timestamp in each of its columns.",
        run: |session, arguments| writes::delete(session, arguments, false),
    },
    Command {
        name: "deleteall",
        usage: "'table', 'row' [, 'column' [, timestamp]]",
        help: "Delete a row, a family or a column, up to now or to a timestamp\n  \
               deleteall 't', 'r', '', 1700000000000\n  \
               deleteall 't', {ROWPREFIXFILTER => 'tmp'}, 'f:q'",
        run: |session, arguments| writes::delete(session, arguments, true),
    },
    Command {
        name: "incr",
        usage: "'table', 'row', 'family:qualifier' [, amount]",
        help: "Add to an 8-byte counter",
        run: writes::incr,
    },
    Command {
        name: "get_counter",
        usage: "'table', 'row', 'family:qualifier'",
        help: "Show a counter",
        run: reads::get_counter,
    },
    Command {
        name: "append",
        usage: "'table', 'row', 'family:qualifier', 'value'",
        help: "Add bytes to the end of a value",
        run: writes::append,
    },
];

const REGIONS: &[Command] = &[
    Command {
        name: "flush",
        usage: "'table or region' [, 'family']",
        help: "Write the memstores to files",
        run: regions::flush,
    },
    Command {
        name: "compact",
        usage: "'table or region' [, 'family']",
        help: "Merge the files that are due for it",
        run: |session, arguments| regions::compact(session, arguments, Compaction::Minor),
    },
    Command {
        name: "major_compact",
        usage: "'table or region' [, 'family']",
        help: "Merge all files, and drop deleted and expired cells\n\
               It flushes nothing first.",
        run: |session, arguments| regions::compact(session, arguments, Compaction::Major),
    },
    Command {
        name: "split",
        usage: "'table or region' [, 'key']",
        help: "Split at a key, or each region at its middle",
        run: regions::split,
    },
    Command {
        name: "merge_region",
        usage: "'region', 'region', ...",
        help: "Merge adjacent regions\n\
               Each is a name that list_regions gives, or the 32 hex digits at its end.",
        run: regions::merge,
    },
    Command {
        name: "list_regions",
        usage: "'table'",
        help: "Show the names, bounds and sizes of a table's regions",
        run: regions::list,
    },
    Command {
        name: "get_splits",
        usage: "'table'",
        help: "Show the keys that a table is split at",
        run: regions::get_splits,
    },
];

const GENERAL: &[Command] = &[
    Command {
        name: "status",
        usage: "['summary' or 'detailed']",
        help: "Show what the store holds",
        run: general::status,
    },
    Command { name: "version", usage: "", help: "Show hbulk's version", run: general::version },
    Command {
        name: "help",
        usage: "['command or group']",
        help: "List the commands, or explain one",
        run: general::help,
    },
    Command { name: "exit", usage: "", help: "Leave the shell, or end the script", run: general::exit },
    Command { name: "quit", usage: "", help: "The same as exit", run: general::exit },
];
