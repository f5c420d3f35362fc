// The few words that are the page's own. All others come from the study, in its languages.

const WORDS = {
  en: {
    next: "Continue",
    back: "Back",
    send: "Send my answers",
    save: "Save the answers",
    sending: "Sending…",
    unanswered: "Please answer the marked questions too.",
    progress: (done, all) => `${done} of ${all} answered`,
    or: "or",
    help: "How to play",
    fullScreen: "Full screen",
    elsewhere: "The mission is under way.",
    unfocused: "Click the game to use the keyboard.",
    offline: "Reconnecting… Your answers are kept.",
  },
  fr: {
    next: "Continuer",
    back: "Retour",
    send: "Envoyer mes réponses",
    save: "Enregistrer les réponses",
    sending: "Envoi…",
    unanswered: "Merci de répondre aussi aux questions marquées.",
    progress: (done, all) => `Réponses : ${done} sur ${all}`,
    or: "ou",
    help: "Comment jouer",
    fullScreen: "Plein écran",
    elsewhere: "La mission est en cours.",
    unfocused: "Cliquez sur le jeu pour utiliser le clavier.",
    offline: "Reconnexion… Vos réponses sont conservées.",
  },
};

export const wordsIn = (language) => WORDS[language.split("-")[0]] ?? WORDS.en;
