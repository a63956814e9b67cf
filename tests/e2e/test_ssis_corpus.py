"""Other people's SSIS projects, unedited, on tables that are made here."""

import shutil

import pytest

from harness import parse_csv

LABS = "ssis/msbi-project/SSIS_Project"
LEARNING = "ssis/ssis-unit-learning/ssisUnitLearning"
DATA = "ssis/msbi-project/DataFile"
MAPS = [
    f"--map-path=D:\\Questpond\\MSBI\\Practice\\MSBI\\DataFile={DATA}",
    f"--map-path=D:\\Questpond\\MSBI\\Practice\\MSBI\\MSBI-Project\\DataFile={DATA}",
    "--map-path=C:\\Users\\Administrator\\source\\repos\\ssisUnitLearning=ssis/ssis-unit-learning",
    "--map-path=C:\\SSIS2016Cookbook\\Chapter06\\Files=ssis/cookbook",
    "--map-path=C:\\tmp\\LoadFiles=ssis/cookbook",
]
CUSTOMERS = """CREATE TABLE tblCustomer (
    CustomerCode text, CustomerName text, CustomerAmount numeric, SalesDate text)"""
LAB2_ROWS = {
    "Paths[Read from CSV (Flat File Source).Flat File Source Output]": 10,
    "Paths[Capital case (Derived Column).Derived Column Output]": 10,
    "Paths[Customer Amount conversion (Data Conversion).Data Conversion Output]": 10,
    "Paths[Customer Amount conversion (Data Conversion).Data Conversion Error Output]": 0,
    "Paths[Conditional Split.Error]": 2,
    "Paths[Conditional Split.Conditional Split Default Output]": 8,
}


@pytest.fixture
def run(tapline, corpus):
    shutil.copytree(corpus / "ssis", tapline.folder / "ssis", copy_function=shutil.copyfile)
    for folder in (tapline.folder / "ssis").glob("**/"):
        folder.chmod(0o755)

    def run(name, database, *words, **options):
        return tapline("run", name, *MAPS, f"--connection=*={database.string}", *words, **options)

    return run


def tapped_rows(folder):
    return {
        path: len(parse_csv((folder / f"{n}.csv").read_text())) - 1
        for n, path in enumerate(LAB2_ROWS)
    }


def test_lab2_writes_what_its_author_saved(tapline, run, sqlite):
    sqlite.execute(CUSTOMERS)
    rejects = tapline.folder / DATA / "Lab2-withError.txt"
    saved = rejects.read_text()
    rejects.unlink()
    run(f"{LABS}/Lab2.dtsx", sqlite, *(f"--tap={p}={n}.csv" for n, p in enumerate(LAB2_ROWS)))
    assert rejects.read_text() == saved and saved.count("\n") == 2
    rows = sqlite.rows("SELECT * FROM tblCustomer")
    assert len(rows) == 8 and rows[0] == ["1001", "AMIT", 100.23, "2010-01-01 00:00:00"]
    assert tapped_rows(tapline.folder) == LAB2_ROWS


def test_lab2_is_tapped_by_tsql(tapline, run, sqlite):
    sqlite.execute(CUSTOMERS)
    tapline("deploy", LABS, "--folder", "Labs")
    taps = "\n".join(
        f"EXEC catalog.add_data_tap @id, '\\Package\\Load CSV', '{path}', '{n}.csv'"
        for n, path in enumerate(LAB2_ROWS)
    )
    script = f"""
        DECLARE @id bigint
        EXEC catalog.create_execution 'Labs', 'SSIS_Project', 'Lab2.dtsx',
            @execution_id = @id OUTPUT
        EXEC catalog.set_execution_parameter_value @id, 50, 'SYNCHRONIZED', 1
        {taps}
        EXEC catalog.start_execution @id"""
    tapline("tsql", *MAPS, f"--connection=*={sqlite.string}", "-", input=script)
    assert tapped_rows(tapline.home / "dumps") == LAB2_ROWS


def test_lab1_in_three_steps(tapline, run, sqlite):
    sqlite.execute(CUSTOMERS)
    created = tapline("create", f"{LABS}/Lab1.dtsx").stdout.strip()
    assert "--map-path" in tapline("start", created, status=2).stderr
    tapline("start", created, *MAPS, f"--connection=*={sqlite.string}")
    assert sqlite.rows("SELECT count(*) FROM tblCustomer") == [[10]]


def test_lab3_loads_each_file(tapline, run, sqlite):
    sqlite.execute(CUSTOMERS)
    run(f"{LABS}/Lab3.dtsx", sqlite)
    files = (tapline.folder / DATA / "Lab3" / "InputParameter").iterdir()
    rows = [row for file in files for row in parse_csv(file.read_text())[1:]]
    paid = sorted([row[0]] for row in rows if float(row[2]) > 0)
    assert sqlite.rows("SELECT CustomerCode FROM tblCustomer ORDER BY 1") == paid


def test_main_keeps_the_history_of_its_dimensions(tapline, run, sqlite):
    sqlite.execute(
        "CREATE TABLE DimCountry (CountryId int, CountryName text, IsNew boolean);"
        "INSERT INTO DimCountry VALUES (1, 'India', 1), (2, 'America', 1);"
        "CREATE TABLE DimProduct (ProductId int, ProductName text, DateCreated, DateExpired);"
        "INSERT INTO DimProduct VALUES (1, 'Boots', '2000-01-01', NULL)"
    )
    for _ in range(2):
        run(f"{LABS}/Main.dtsx", sqlite)
        countries = sqlite.rows("SELECT * FROM DimCountry WHERE CountryId < 4 ORDER BY 1, 3")
        assert countries == [[1, "India", 1], [2, "America", 0], [2, "USA", 1], [3, "France", 1]]
        assert sqlite.rows(
            "SELECT ProductName, DateExpired IS NULL FROM DimProduct WHERE ProductId = 1 ORDER BY 2"
        ) == [["Boots", 0], ["Shoes", 1]]
    promised, seen = (
        {(p["package_path"], p["dataflow_path_id_string"]) for p in tapline.json("paths", of)}
        for of in (f"{LABS}/Main.dtsx", "last")
    )
    assert seen and seen == {path for path in promised if "Fact Customer" not in path[0]}


def test_loops(tapline, run, sqlite):
    run(f"{LEARNING}/60_Loops.dtsx", sqlite)
    last = "SELECT value FROM task_values WHERE name = 'User::v' ORDER BY id DESC LIMIT 1"
    assert tapline.query(last) == [("42",)]


def test_integration(tapline, run, postgres):
    postgres.execute('CREATE SCHEMA stg; CREATE TABLE stg.FileValues (Name text, Value smallint)')
    run(f"{LEARNING}/70_IntegrationTest.dtsx", postgres, "--param=Threshold=1")
    text = (tapline.folder / "ssis/ssis-unit-learning/Assets/Files/txt/Values.txt").read_text()
    given = [line.split(";") for line in text.splitlines()[1:]]
    wanted = sorted([name, (int(value) + 7) * 5] for name, value in given)
    assert wanted and sorted(postgres.rows("SELECT * FROM stg.FileValues")) == wanted


def test_data_flow_once_its_two_procedures_are_replaced(tapline, run, sqlite):
    columns = "Name text, Login text, IsActive boolean, SourceSystemId int, Id int"
    sqlite.execute(
        f"CREATE TABLE [stg.Users] ({columns}); CREATE TABLE [temp.UsersChanged] ({columns});"
        f"CREATE TABLE Users ({columns}, SourceId int, IsDeleted, InsertedAuditId, UpdatedAuditId);"
        "INSERT INTO [stg.Users] VALUES ('New', 'n', 1, 3, 1), ('Changed', 'c', 0, 3, 2);"
        "INSERT INTO Users (SourceSystemId, SourceId) VALUES (3, 1), (3, 2)"
    )
    start, finish = "SQL uspPackageStart=SELECT 7 AS AuditId", "SQL uspPackageFinish=-- nothing"
    run(f"{LEARNING}/20_DataFlow.dtsx", sqlite, "--sql", start, "--sql", finish)
    added = sqlite.rows("SELECT Name, SourceId, InsertedAuditId FROM Users WHERE Name NOT NULL")
    assert added == [["New", 1, 7]]
    assert sqlite.rows("SELECT Name FROM [temp.UsersChanged]") == [["Changed"]]


ADVENTURE_WORKS = """
    CREATE SCHEMA Person; CREATE SCHEMA Purchasing;
    CREATE TABLE ResolvedClient (ClientName text, BusinessEntityID int, IsPerson boolean);
    CREATE TABLE Person.Person (
        BusinessEntityID int, FirstName text, MiddleName text, LastName text);
    CREATE TABLE Purchasing.Vendor (BusinessEntityID int, Name text);
    INSERT INTO Person.Person VALUES (1, 'Syed', 'E', 'Abbas');
    INSERT INTO Purchasing.Vendor VALUES (2, 'A. Datum Corporation');
"""


def test_cascading_lookup(tapline, run, postgres):
    postgres.execute(ADVENTURE_WORKS)
    run("ssis/cookbook/CascadingLookup.dtsx", postgres)
    names = (tapline.folder / "ssis/cookbook/Clients.csv").read_text("utf-16").splitlines()[1:]
    assert postgres.rows("SELECT count(*) FROM ResolvedClient") == [[len(names)]]
    assert postgres.rows("SELECT * FROM ResolvedClient WHERE BusinessEntityID > 0 ORDER BY 2") == [
        ["Abbas E, Syed", 1, True],
        ["A. Datum Corporation", 2, False],
    ]


OTHER_TABLES = """
    CREATE TABLE DimSalesPerson (SalesPersonId, SalesPersonName);
    CREATE TABLE DimStates (StatesId, StatesName);
    CREATE TABLE [meta.Packages] AS SELECT 1 AS SourceSystemId, '10_ProjectCM' AS Name;
    CREATE TABLE TruncateSample (n);
    CREATE TABLE CustomLogging (LogID)"""


@pytest.mark.parametrize(
    "name, status, said",
    [
        (f"{LABS}/SalesPerson.dtsx", 0, "wrote"),
        (f"{LABS}/States.dtsx", 0, "wrote"),
        (f"{LEARNING}/30_Expression.dtsx", 0, "succeeded"),
        ("ssis/cookbook/CustomLogging.ispac", 0, "wrote 2 rows"),
        (f"{LEARNING}/05_SQLTask_LocalCM.dtsx", 2, "there is no variable 'User::Variable'"),
        ("ssis/cookbook/Chapter05.ispac/DataProfiling", 2, "DataProfilingTask is not supported"),
        ("ssis/cookbook/Chapter05.ispac/DataMatching", 2, "FuzzyLookup is not supported"),
        (f"{LEARNING}/10_ProjectCM.dtsx", 0, "succeeded"),
        (f"{LEARNING}/11_TruncateTable.dtsx", 0, "succeeded"),
        # These call procedures, which SQLite lacks.
        (f"{LEARNING}/20_DataFlow.dtsx", 1, 'near "EXEC"'),
        (f"{LEARNING}/15_Users_Dataset.dtsx", 1, 'near "EXEC"'),
    ],
)
def test_the_others_run_or_say_why_not(run, sqlite, name, status, said):
    sqlite.execute(OTHER_TABLES)
    assert said in run(name, sqlite, status=status).stderr
