import { isAscii, withoutAccents, words } from "../naming/words.js";

/** A language's words for some of the English verbs, whose effects they have. */
type Glossary = Readonly<Record<string, string>>;

/** Written with spaces between words. Each verb has the forms in which ids and summaries use it. */
const SPACED: Readonly<Record<string, Glossary>> = {
  spanish: {
    get: "obtener obtiene obten consultar consulta devuelve recuperar recupera mostrar muestra",
    list: "listar lista listado",
    search: "buscar busca",
    create: "crear crea",
    add: "agregar agrega añadir añade insertar inserta",
    update: "actualizar actualiza modificar modifica editar edita cambiar cambia",
    save: "guardar guarda",
    send: "enviar envía",
    cancel: "cancelar cancela anular anula",
    enable: "activar habilitar",
    disable: "desactivar desactiva deshabilitar bloquear",
    approve: "aprobar aprueba",
    restart: "reiniciar reinicia",
    delete: "eliminar elimina borrar borra suprimir quitar destruir vaciar revocar",
  },
  portuguese: {
    get: "obter obtém retorna exibir exibe",
    search: "pesquisar",
    create: "criar cria cadastrar cadastra",
    add: "adicionar adiciona inserir insere incluir",
    update: "atualizar atualiza alterar altera",
    save: "salvar salva gravar",
    enable: "ativar",
    disable: "desativar",
    approve: "aprovar",
    delete: "excluir exclui deletar deleta apagar apaga remover revogar",
  },
  french: {
    get: "obtenir récupérer récupère retourne renvoie afficher consulter lire",
    list: "lister liste",
    search: "rechercher recherche chercher",
    create: "créer crée",
    add: "ajouter ajoute insérer",
    update: "modifier modifie mettre",
    save: "enregistrer enregistre sauvegarder",
    send: "envoyer envoie",
    cancel: "annuler annule",
    enable: "activer",
    disable: "désactiver désactive",
    delete: "supprimer supprime suppression effacer efface détruire vider révoquer",
  },
  german: {
    get: "abrufen abfragen liefert holen hole lesen anzeigen",
    list: "auflisten listet",
    search: "suchen sucht suche",
    create: "erstellen erstellt erstelle anlegen erzeugen erzeugt",
    add: "hinzufügen hinzufuegen",
    update: "aktualisieren aktualisiert aktualisiere ändern ändert ändere aendern aendere bearbeiten setzen setzt",
    save: "speichern speichert speichere",
    send: "senden sendet sende versenden",
    cancel: "stornieren storniert abbrechen kündigen",
    enable: "aktivieren",
    disable: "deaktivieren deaktiviert sperren",
    delete: "löschen löscht lösche loeschen loescht loesche entfernen entfernt entferne widerrufen",
  },
  italian: {
    get: "ottieni ottenere restituisce leggi",
    list: "elenca elenco",
    search: "cerca cercare",
    create: "creare",
    add: "aggiungi aggiunge aggiungere inserisci inserisce",
    update: "aggiorna aggiornare modificare",
    send: "invia inviare",
    cancel: "annulla annullare",
    delete: "eliminare cancella cancellare rimuovi rimuove rimuovere",
  },
  dutch: {
    get: "ophalen opvragen haalt",
    search: "zoeken zoek",
    create: "aanmaken",
    add: "toevoegen",
    update: "bijwerken wijzigen wijzig wijzigt",
    send: "verzenden versturen verstuur",
    cancel: "annuleren",
    delete: "verwijderen verwijder verwijdert wissen",
  },
  russian: {
    get: "получить получает получение возвращает вернуть",
    list: "список",
    search: "найти поиск",
    create: "создать создаёт создание",
    add: "добавить добавляет добавление",
    update: "обновить обновляет обновление изменить изменяет изменение редактировать редактирование",
    save: "сохранить сохраняет сохранение",
    send: "отправить отправляет отправка",
    cancel: "отменить отменяет отмена",
    delete: "удалить удаляет удаление удали очистить очищает очистка",
  },
  ukrainian: {
    get: "отримати отримує отримання повертає",
    create: "створити створює створення",
    update: "оновити оновлює змінити змінює",
    send: "надіслати надсилає",
    cancel: "скасувати скасовує",
    delete: "видалити видаляє видалення",
  },
  polish: {
    get: "pobierz pobiera pobranie zwraca",
    create: "utwórz tworzy",
    add: "dodaj dodaje",
    update: "aktualizuj aktualizuje zmień zmienia edytuj",
    send: "wyślij wysyła",
    cancel: "anuluj anuluje",
    delete: "usuń usuwa usunięcie usuwanie skasuj kasuje",
  },
  czech: {
    get: "získat vrátí vrací",
    create: "vytvořit vytvoří",
    update: "upravit upraví",
    cancel: "zrušit zruší",
    delete: "smazat smaže smazání odstranit odstraní",
  },
  swedish: {
    get: "hämta hämtar",
    create: "skapa skapar",
    update: "uppdatera uppdaterar",
    delete: "radera raderar bort",
  },
  turkish: {
    get: "getir getirir",
    list: "listele listeler",
    create: "oluştur oluşturur",
    add: "ekle ekler",
    update: "güncelle günceller",
    send: "gönder gönderir",
    delete: "sil siler silme kaldır kaldırır",
  },
  indonesian: {
    get: "ambil mengambil mendapatkan menampilkan",
    create: "buat membuat",
    add: "tambah menambah menambahkan",
    update: "ubah mengubah perbarui memperbarui",
    send: "kirim mengirim",
    cancel: "batalkan membatalkan",
    delete: "hapus menghapus",
  },
  vietnamese: { get: "lấy", delete: "xóa" },
  arabic: {
    get: "جلب عرض",
    create: "إنشاء",
    add: "إضافة",
    update: "تحديث تعديل",
    cancel: "إلغاء",
    delete: "حذف يحذف احذف إزالة",
  },
};

/** Their verbs are found anywhere in a text. */
const UNSPACED: Readonly<Record<string, Glossary>> = {
  chinese: {
    get: "获取 獲取 查询 查詢 查看 读取 讀取 返回 检查 檢查",
    list: "列出",
    search: "搜索 搜尋 查找",
    create: "创建 創建 新建 建立 注册 註冊",
    add: "添加 新增 增加",
    update: "更新 修改 编辑 編輯 变更 變更",
    save: "保存 儲存",
    send: "发送 發送 提交 上传 上傳",
    cancel: "取消",
    enable: "启用 啟用",
    disable: "禁用 停用",
    restart: "重启 重啟",
    reset: "重置",
    delete: "删除 刪除 移除 清空 清除 销毁 銷毀 注销 註銷 作废 作廢",
  },
  japanese: {
    get: "取得 参照 照会 返す 返し",
    search: "検索",
    create: "作成 登録",
    add: "追加",
    update: "変更 編集",
    send: "送信",
    cancel: "キャンセル",
    reset: "リセット 初期化",
    delete: "削除 消去 破棄",
  },
  korean: {
    get: "조회 가져오 반환",
    search: "검색",
    create: "생성 등록",
    add: "추가",
    update: "수정 변경",
    save: "저장",
    send: "전송 발송",
    cancel: "취소",
    reset: "초기화",
    delete: "삭제 제거",
  },
};

/** Nouns for deleting, which name the act only as the first word: "Eliminación de usuario", not "Fecha de eliminación". */
const DELETION = /^(eliminacion|borrado|exclusao|remocao|loschung|cancellazione|eliminazione|rimozione|verwijdering)$/;
/** "This endpoint lets you", after which the verb comes late. */
const ALLOWS = /^(permite|permet|permette|consente|позволяет|дозволяє|pozwala|umozliwia|untuk)$/;

const inEnglish = (languages: Readonly<Record<string, Glossary>>, spell = (word: string) => word) =>
  new Map(
    Object.values(languages)
      .flatMap((glossary) => Object.entries(glossary))
      .flatMap(([verb, forms]) => forms.split(" ").map((form) => [spell(form), verb] as const)),
  );
const SPACED_VERBS = inEnglish(SPACED, withoutAccents);
const UNSPACED_VERBS = inEnglish(UNSPACED);

/** Not as a participle, such as "deleted": 已删除, 削除済み, 삭제된. */
const UNSPACED_VERB = new RegExp(`(?<![已被])(?:${[...UNSPACED_VERBS.keys()].join("|")})(?!済|され[たて]|된|的)`, "g");
const JOINED = /[并並且后後]|して|하고|후|(?<!\p{L})(y|e|et|und|en|и)(?!\p{L})/u;
/** Japanese and Korean, whose verb comes last. */
const VERB_LAST = /[\u3040-\u30ff\uac00-\ud7af]/;
/** English has these as nouns, so they count only as the first word of something other than such a phrase. */
const ENGLISH_NOUN = /^(modifier|remover|suppression)$/;
const ENGLISH_PHRASE = /s$|^(group|list|set|option|item|id|rule|status|for|of|by)$/;

const wordsInAnyScript = (text: string): string[] =>
  withoutAccents(text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " "))
    .toLowerCase()
    .match(/\p{L}+/gu) ?? [];

function spacedVerbs(text: string): string[] {
  const all = isAscii(text) ? words(text) : wordsInAnyScript(text);
  const isVerbAt = (word: string, index: number): boolean =>
    ENGLISH_NOUN.test(word)
      ? index === 0 && all.length > 1 && (/^(les|des|os|as)$/.test(all[1] ?? "") || !ENGLISH_PHRASE.test(all[1] ?? ""))
      : index < 3 ||
        index === all.length - 1 ||
        JOINED.test(all[index - 1] ?? "") ||
        all.slice(index - 2, index).some((one) => ALLOWS.test(one));
  if (DELETION.test(all[0] ?? "")) return ["delete"];
  return all.flatMap(
    (word, index) => (SPACED_VERBS.has(word) && isVerbAt(word, index) && SPACED_VERBS.get(word)) || [],
  );
}

/** The verbs of an id or a sentence in another language, in English: the main one, and those that are joined to it. */
export function foreignVerbs(text: string): string[] {
  const unspaced = (text.match(UNSPACED_VERB) ?? []).flatMap((word) => UNSPACED_VERBS.get(word) ?? []);
  const verbs = unspaced.length > 0 ? unspaced : spacedVerbs(text);
  if (VERB_LAST.test(text)) verbs.reverse();
  return verbs.length > 1 && !JOINED.test(text) ? verbs.slice(0, 1) : verbs;
}
