/* make_table ROWS - prints a table of orders as CSV, the same one every time.
 *
 * It is meant to be as hard as real data: names and addresses that seldom repeat, skewed choices,
 * some text that is not ASCII, gaps, and fields that need quotes. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PICK(words) (words)[skewed(sizeof(words) / sizeof((words)[0]))]

static const char *const first_names[] = {
    "Maria", "James", "Wei",   "Anna",   "Mohamed", "John",  "Sofia", "David",   "Elena", "Li",
    "Priya", "Lucas", "Emma",  "Ahmed",  "Olga",    "José",  "Yuki",  "Michael", "Sara",  "Ivan",
    "Chloé", "Omar",  "Laura", "Daniel", "Fatima",  "Peter", "Ines",  "Kwame",   "Nora",  "Hugo",
    "Aisha", "Lars",  "Mei",   "Thomas", "Zoe",     "Raj",   "Eva",   "Søren",   "Julia", "Ken",
};
static const char *const syllables[] = {
    "an", "son", "mar", "er", "ber", "li",  "ton", "ka", "ro",  "man", "el", "ri",  "sch",  "go",
    "wa", "den", "ov",  "ez", "ha",  "mi",  "lo",  "ne", "ski", "ta",  "vi", "gar", "sen",  "du",
    "ol", "kim", "pa",  "ch", "ya",  "fer", "ng",  "bo", "ul",  "we",  "za", "jo",  "quin",
};
static const char *const domains[] = {"example.com", "example.org", "example.net", "a.example"};
static const char *const countries[] = {"US", "DE", "GB", "FR", "IN", "BR", "JP", "CA",
                                        "ES", "IT", "NL", "SE", "NO", "PL", "MX", "AU"};
static const char *const statuses[] = {"delivered", "shipped", "paid", "new", "returned", "held"};
static const char *const words[] = {
    "please", "leave", "at",  "the",   "door,", "call",    "before", "gift", "wrap", "back",
    "ring",   "twice", "not", "after", "5pm,",  "fragile", "office", "gate", "code", "\"\"asap\"\"",
};

static size_t skewed(size_t bound)
{
    return (size_t)(pow(drand48(), 1.7) * (double)bound);
}

static void make_name(char *name, size_t size, long parts)
{
    for (size_t used = 0; parts > 0; parts--)
        used += (size_t)snprintf(name + used, size - used, "%s", PICK(syllables));
    name[0] = (char)toupper(name[0]);
}

static void print_customer(void)
{
    char surname[32];
    const char *first = PICK(first_names);
    make_name(surname, sizeof surname, 2 + lrand48() % 2);
    if (lrand48() % 50 == 0)
        printf("\"%s, %s\",", surname, first);
    else
        printf("%s %s,", first, surname);
    printf("%c%c%s", tolower(first[0]), tolower(surname[0]), surname + 1);
    if (lrand48() % 2)
        printf("%ld", lrand48() % 100);
    printf("@%s,", PICK(domains));
}

static void print_comment(void)
{
    char text[128];
    size_t used = 0;
    for (long count = lrand48() % 5 ? 0 : 2 + lrand48() % 6; count > 0; count--)
        used += (size_t)snprintf(text + used, sizeof text - used, used ? " %s" : "%s", PICK(words));
    text[used] = '\0';
    printf(strpbrk(text, ",\"") ? "\"%s\"\n" : "%s\n", text);
}

int main(int argc, char **argv)
{
    enum { CITIES = 3000, DAYS = 5 * 365, FIRST_DAY = 18262 };
    static char cities[CITIES][32], dates[DAYS][16];
    long rows = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    srand48(1);
    for (size_t i = 0; i < CITIES; i++)
        make_name(cities[i], sizeof cities[i], 2 + lrand48() % 3);
    for (time_t day = 0; day < DAYS; day++)
        strftime(dates[day], sizeof dates[day], "%F", gmtime(&(time_t){(FIRST_DAY + day) * 86400}));

    puts("OrderId,CustomerName,Email,City,Country,OrderDate,Quantity,Amount,Status,Comment");
    for (long row = 0, id = 10000000; row < rows; row++) {
        id += 1 + (lrand48() % 10 == 0);
        printf("%ld,", id);
        print_customer();
        printf("%s,", PICK(cities));
        printf("%s,", PICK(countries));
        printf("%s,", dates[lrand48() % DAYS]);
        printf("%zu,", 1 + skewed(20));
        long cents = (long)exp(5 + 8 * drand48());
        printf("%ld.%02ld,%s,", cents / 100, cents % 100, PICK(statuses));
        print_comment();
    }
    return fflush(stdout) != 0;
}
