/* An app's layers, in the order of app_recipes. Its step.h comes first, for the type StepLayer. */
#pragma once

typedef struct {
    StepLayer *step;
    const char *(*fetch)(HkLayer *layer);
    void (*end)(HkLayer *layer);
} AppLayer;

extern const AppLayer app_layers[];
