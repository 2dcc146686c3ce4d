/* Fusion of two loops that follow each other. */
#include "analyzer/transform/transform.h"

bool hk_are_neighbours(const HkEdit *edit, const HkLabel *first, const HkLabel *second)
{
    HkPlace one = hk_place_of(edit, first),
            other = one.counter ? hk_place_in(&one.after, second) : (HkPlace){};
    return other.counter && other.before.count == 0;
}

void hk_edit_fuse(HkEdit *edit, const HkLabel *first, const HkLabel *second, HkAlignment alignment)
{
    HkPlace one = hk_place_of(edit, first), other = hk_place_of(edit, second);
    HkList moved = {(void *[]){
                        &(HkSubstitute){other.counter, hk_edit_offset(edit, one.counter, -alignment.lag)}},
                    1, 1},
           stretched = {(void *[]){&(HkSubstitute){one.counter,
                                                   hk_edit_offset(edit, one.counter, -alignment.further)}},
                        1, 1};
    HkList body = {}, setup = {}, stmts = {},
           later = hk_rewrite_stmts(edit, &other.loop->body, hk_substitute, &moved);
    hk_edit_append(edit, &body, &one.loop->body);
    hk_edit_append(edit, &body, &later);
    hk_edit_append(edit, &setup, &one.setup);
    hk_edit_assign(edit, &setup, one.counter, hk_edit_offset(edit, one.counter, -alignment.earlier));
    one.setup = setup;
    hk_place_emit(edit, &stmts, &one, body)->value =
        hk_rewrite_expr(edit, one.loop->value, hk_substitute, &stretched);
    hk_edit_replace_loop(edit, second, &(HkList){});
    hk_edit_replace_loop(edit, first, &stmts);
}
