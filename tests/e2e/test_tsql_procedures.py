"""What a script defines for itself: procedures, CATCH blocks and SQLCMD variables."""


def values(tapline, script, *words, **options):
    rows = tapline.json("tsql", "-", *words, input=script, **options)
    return [tuple(row.values()) for row in rows]


def test_a_procedure_has_defaults_outputs_a_status_and_its_own_variables(tapline):
    script = """CREATE PROC dbo.outer_one @n int AS EXEC inner_one @n, @total = @n OUT RETURN @n
        GO
        CREATE PROCEDURE inner_one (@a int, @word AS varchar(3) = abcdef, @total int = 5 OUTPUT)
        WITH EXECUTE AS OWNER, RECOMPILE AS BEGIN
            DECLARE @fresh int
            SELECT @a AS a, @word AS word, @total AS total, @fresh AS fresh INTO #t
            SELECT * FROM #t
            SELECT @fresh = 1, @total = @a * 10
            IF @a = 1 RETURN
            IF @a = 2 RETURN NULL
            RETURN -@a
        END
        GO
        DECLARE @a int = 0, @status int, @total int = 7
        WHILE @a < 3 BEGIN
            SET @a += 1
            EXEC @status = [dbo].[INNER_one] @a, DEFAULT, @total OUTPUT
            SELECT @status AS status, @total AS total, OBJECT_ID('tempdb..#t') AS t
        END
        EXEC inner_one 4, 'x', @total
        EXEC @status = SSISDB..outer_one 6
        SELECT @status AS status, @total AS total
        RETURN 0
        SELECT 'too far'"""
    assert values(tapline, script) == [
        (1, "abc", 7, None), (0, 10, None), (2, "abc", 10, None), (0, 20, None),
        (3, "abc", 20, None), (-3, 30, None), (4, "x", 30, None), (6, "abc", 6, None), (60, 30),
    ]


def test_the_usual_guards_see_whether_a_procedure_is_there(tapline):
    guards = [
        "OBJECT_ID(N'[etl].[p]', N'P') IS NOT NULL",
        "EXISTS (SELECT * FROM sys.objects WHERE object_id = OBJECT_ID('etl.p') AND type = 'P')",
        "EXISTS (SELECT 1 FROM sysobjects WHERE name = 'P' AND xtype = 'P')",
        "EXISTS (SELECT p.name FROM sys.schemas s JOIN sys.procedures p"
        " ON p.schema_id = s.schema_id WHERE s.name = 'etl' AND p.name = 'p')",
    ]
    ask = "SELECT " + ", ".join(f"IIF({guard}, 1, 0)" for guard in guards) + ", OBJECT_ID('p')"
    script = f"""{ask} DROP PROCEDURE IF EXISTS etl.p
        IF OBJECT_ID('etl.p') IS NULL EXEC ('CREATE PROCEDURE etl.p AS RETURN 0')
        GO
        ALTER PROCEDURE etl.p AS SELECT 'altered'
        GO
        {ask} EXEC etl.p
        GO
        CREATE OR ALTER PROCEDURE etl.p AS SELECT 'replaced'
        GO
        EXEC etl.p IF {guards[0]} DROP PROC etl.p {ask}
        GO
        CREATE PROCEDURE etl.p AS SELECT 'anew'
        GO
        EXEC sp_executesql N'EXEC etl.p'"""
    absent, present = (0, 0, 0, 0, None), (1, 1, 1, 1, None)
    assert values(tapline, script) == [
        absent, present, ("altered",), ("replaced",), absent, ("anew",)
    ]


def test_mistakes_with_procedures_are_named(tapline):
    made = "CREATE PROC p @a int AS PRINT @a\nGO\n"
    for status, cause, script in [
        (0, "dbo.p was not called", made),
        (0, "line 1: the batch returned 3", "RETURN 3"),
        (1, "line 3: error 2714", made + made),
        (1, "line 3: error 2812", made + "DROP PROC p EXEC p 1"),
        (2, "line 3: dbo.p needs @a", made + "EXEC p"),
        (2, "no OUTPUT in @a", made + "DECLARE @b int EXEC p @b OUT"),
        (2, "line 3: there is no procedure etl.p", made + "EXEC etl.p 1"),
        (2, "line 1: @b is not declared", "CREATE PROC p AS PRINT @b\nGO\nDECLARE @b int EXEC p"),
        (2, "line 2: DELETE", "CREATE PROC p AS\nDELETE x"),
        (2, "recursive", "CREATE PROC p AS EXEC p"),
        (2, "put GO before", "PRINT 1 " + made),
    ]:
        assert cause in tapline("tsql", input=script, status=status).stderr, script


def test_a_catch_gets_the_error_from_any_depth(tapline):
    show = "SELECT ERROR_NUMBER(), ERROR_SEVERITY(), ERROR_STATE(), ERROR_LINE(), ERROR_MESSAGE()"
    script = f"""CREATE PROC p AS RAISERROR('no %d', 11, 4, 5)
        GO
        BEGIN TRY EXEC p SELECT 'too far' END TRY BEGIN CATCH {show} END CATCH
        BEGIN TRY SELECT @@ERROR, ERROR_NUMBER() END TRY BEGIN CATCH {show} END CATCH
        BEGIN TRY
            BEGIN TRY EXEC catalog.create_folder NULL END TRY BEGIN CATCH THROW; END CATCH
        END TRY BEGIN CATCH {show} END CATCH
        BEGIN TRY PRINT 1 / 0 END TRY BEGIN CATCH SELECT ERROR_NUMBER(); THROW END CATCH"""
    assert values(tapline, script, status=1) == [
        (50000, 11, 4, 1, "no 5"), (0, None),
        (27189, 16, 1, 6, "a folder's name cannot be NULL"), (8134,),
    ]


def test_sqlcmd_variables_have_sqlcmds_precedence(tapline):
    script = """:on error exit\r
        SELECT '$(one)', '$(TWO)', $(three) AS [$(two)] -- it's $(none)\r
        /* $(none)\n:setvar two wrong\n*/
          :SETVAR Three "'a ""b""' + '!'" \r
        :setvar one 5
        SELECT $(three), $(one), '$ (one) $()\n:setvar'"""
    given = ["--var", "two=given", "-v", "three=3"]
    assert values(tapline, script, *given, env={"ONE": "inherited", "TWO": "inherited"}) == [
        ("inherited", "given", 3), ('a "b"!', 5, "$ (one) $()\n:setvar")
    ]
    assert values(tapline, "SELECT '$(one)'", "--no-variables") == [("$(one)",)]
    for cause, script in [
        ("line 2: the SQLCMD variable $(two) has no value", ":setvar two\nPRINT '$(two)'"),
        ("line 1: the form is :setvar", ":setvar two a b"),
        ('line 1: this " is never closed', ':setvar two "a\nPRINT "b"'),
        ("line 2: the SQLCMD command :r", ":setvar a b\n:r other.sql"),
    ]:
        assert cause in tapline("tsql", "-", *given, input=script, status=2).stderr
