/* Questions to SQL Server's catalog, which need no more than some right on the table. */
#include "agent/destination/sqlserver.h"

const char sqlserver_columns_query[] =
    "SELECT c.name, CONCAT(TYPE_NAME(c.user_type_id), CASE TYPE_NAME(c.user_type_id) "
    "WHEN 'varbinary' THEN CASE c.max_length WHEN -1 THEN '(max)' END "
    "WHEN 'decimal' THEN CONCAT('(', c.precision, ',', c.scale, ')') WHEN 'nvarchar' THEN "
    "CASE c.max_length WHEN -1 THEN '(max)' ELSE CONCAT('(', c.max_length / 2, ')') END END), "
    "c.column_id, CASE c.is_nullable WHEN 1 THEN 0 ELSE 1 END, "
    "CASE WHEN c.is_nullable = 0 AND c.default_object_id = 0 AND c.is_identity = 0 AND "
    "c.is_computed = 0 AND c.generated_always_type = 0 AND "
    "TYPE_NAME(c.user_type_id) <> 'timestamp' THEN 1 ELSE 0 END, 0, "
    "(SELECT i.name FROM sys.indexes AS i JOIN sys.index_columns AS k "
    "ON k.object_id = i.object_id AND k.index_id = i.index_id WHERE i.object_id = c.object_id "
    "AND i.is_primary_key = 1 AND k.column_id = c.column_id AND k.key_ordinal > 0) "
    "FROM sys.columns AS c WHERE c.object_id = OBJECT_ID($6)";

#define INDEXED_COLUMN "SELECT COL_NAME(k.object_id, k.column_id), CONCAT('index ', i.name), "
#define FROM_INDEXES                                                                               \
    "FROM sys.indexes AS i JOIN sys.index_columns AS k "                                           \
    "ON k.object_id = i.object_id AND k.index_id = i.index_id WHERE i.object_id = OBJECT_ID($6) "
#define FOREIGN_KEY "CONCAT('foreign key ', OBJECT_NAME(constraint_object_id)), 'f' "

/* Several results and not a UNION, in which the catalog's collations would have to agree. */
const char sqlserver_dependents_query[] =
    /* A clustered columnstore index lists every column, and holds none back. */
    INDEXED_COLUMN
    "'f' " FROM_INDEXES "AND i.type <> 5; "
    /* Unique indexes once more, for the rows that they may refuse. */
    INDEXED_COLUMN "CASE i.has_filter WHEN 1 THEN 's' ELSE 'u' END " FROM_INDEXES
    "AND i.is_unique = 1 AND i.is_disabled = 0 AND k.key_ordinal > 0; "
    /* An index's filter is also that of its statistics, and has its columns in brackets. */
    "SELECT c.name, "
    "CONCAT(CASE s.user_created WHEN 1 THEN 'statistics ' ELSE 'index ' END, s.name), 'f' "
    "FROM sys.stats AS s JOIN sys.columns AS c ON c.object_id = s.object_id "
    "WHERE s.object_id = OBJECT_ID($6) "
    "AND (CHARINDEX(QUOTENAME(c.name), s.filter_definition COLLATE DATABASE_DEFAULT) > 0 "
    "OR (s.user_created = 1 AND EXISTS (SELECT 1 FROM sys.stats_columns AS k "
    "WHERE k.object_id = s.object_id AND k.stats_id = s.stats_id AND k.column_id = c.column_id))); "
    "SELECT COL_NAME(parent_object_id, parent_column_id), " FOREIGN_KEY
    "FROM sys.foreign_key_columns WHERE parent_object_id = OBJECT_ID($6); "
    "SELECT COL_NAME(referenced_object_id, referenced_column_id), " FOREIGN_KEY
    "FROM sys.foreign_key_columns WHERE referenced_object_id = OBJECT_ID($6); "
    "SELECT name, CONCAT('default ', OBJECT_NAME(default_object_id)), 'f' "
    "FROM sys.columns WHERE object_id = OBJECT_ID($6) AND default_object_id <> 0; "
    /* Checks, computed columns, and whatever has SCHEMABINDING. */
    "SELECT COL_NAME(d.referenced_major_id, d.referenced_minor_id), "
    "CASE WHEN d.object_id = d.referenced_major_id "
    "THEN CONCAT('computed column ', COL_NAME(d.object_id, d.column_id)) "
    "WHEN OBJECT_NAME(d.object_id) IS NULL THEN CONCAT('the object with id ', d.object_id) "
    "ELSE CONCAT(CASE (SELECT o.type FROM sys.objects AS o WHERE o.object_id = d.object_id) "
    "WHEN 'C' THEN 'constraint ' WHEN 'V' THEN 'view ' ELSE 'object ' END, "
    "OBJECT_NAME(d.object_id)) END, 'f' FROM sys.sql_dependencies AS d "
    "WHERE d.class = 1 AND d.referenced_major_id = OBJECT_ID($6) AND d.referenced_minor_id > 0";
